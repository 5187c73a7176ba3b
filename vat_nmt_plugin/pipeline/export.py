"""From a run to a folder that works without this plugin."""

import json
import shutil
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from fairseq import models
from jinja2 import Environment, PackageLoader

from .. import __version__, tensor_files
from ..errors import UserError, require_choice
from ..files import atomic, write_json, write_text
from ..folders import require_free
from .checkpoints import Checkpoint, load_model, read_checkpoint, updates_of
from .conversion import bottleneck_obstacle, conversion_obstacle, write_ctranslate2
from .recipes import PLUGIN_DIR
from .search import EXPORT_FORMATS, QUANTIZATIONS
from .stored_model import StoredModel

_MANIFEST = "export.json"
_TEXT_TOOLS = ("errors.py", "files.py", "text")  # they import nothing else of the plugin
# The groups that fairseq reads when it decodes. The rest describe training, and hold its paths.
_DECODING_GROUPS = ("dataset", "generation", "interactive", "common_eval", "optimization")


def export(run: Path, out: Path, *, to: str, quantization: str = "float32") -> dict[str, Any]:
    """Write `out` whole or not at all, and return its manifest. A repeated call changes nothing."""
    require_choice("to", to, EXPORT_FORMATS)
    require_choice("quantization", quantization, QUANTIZATIONS)
    if to == "fairseq" and quantization != "float32":
        raise UserError(f"--quantization {quantization} needs --to ctranslate2")
    stored = StoredModel.of_run(run)
    manifest = {
        **{"format": to, "quantization": quantization, "model_sha256": stored.fingerprint},
        **{"src": stored.subwords.src, "tgt": stored.subwords.tgt, "vat_nmt": __version__},
        "copies_placeholders": stored.copies_placeholders,
    }
    if (out / _MANIFEST).is_file() and json.loads((out / _MANIFEST).read_bytes()) == manifest:
        return manifest
    require_free(out)
    checkpoint = read_checkpoint(stored.checkpoint)
    model = load_model(stored, checkpoint)
    if obstacle := bottleneck_obstacle(model) if to == "fairseq" else conversion_obstacle(model):
        raise UserError(f"{run}: not exported, {obstacle}; `vat-nmt translate` still runs it")
    with atomic(out) as draft:
        shutil.copytree(run / "subwords", draft / "subwords")
        if to == "fairseq":
            tensor_files.save(_stock_checkpoint(checkpoint, manifest), draft / "model.pt")
            for dictionary in stored.dictionaries:
                shutil.copy(dictionary, draft)
        else:
            write_ctranslate2(model, draft, quantization)
        _write_text_tools(draft, manifest)
        write_json(draft / _MANIFEST, manifest)
    return manifest


def _stock_checkpoint(checkpoint: Checkpoint, manifest: dict[str, Any]) -> Checkpoint:
    """Plain values only: on today's torch, stock fairseq cannot read back a Namespace."""
    cfg, args = checkpoint["cfg"], checkpoint["cfg"]["model"]
    name = models.ARCH_MODEL_NAME_REGISTRY[args._name].removeprefix("robust_")
    parser = ArgumentParser()
    models.MODEL_REGISTRY[name].add_args(parser)
    flags = {action.dest for action in parser._actions}
    flags |= {"max_source_positions", "max_target_positions"}
    criterion = "label_smoothed_cross_entropy"
    model = {flag: value for flag, value in vars(args).items() if flag in flags}
    task = {"source_lang": manifest["src"], "target_lang": manifest["tgt"], "data": "."}
    history = {"criterion_name": "LabelSmoothedCrossEntropyCriterion", "lr_scheduler_state": {}}
    return {
        "args": None,
        "cfg": {
            **{group: cfg[group] for group in _DECODING_GROUPS},
            "common": {"seed": cfg["common"]["seed"], "tpu": False},
            "model": model | {"_name": name, "arch": name, "criterion": criterion},
            "task": task | {"_name": "translation"},
            **{"criterion": {"_name": criterion}, "bpe": None, "tokenizer": None},
        },
        "model": checkpoint["model"],
        "optimizer_history": [history | {"num_updates": updates_of(checkpoint)}],
        "extra_state": {"train_iterator": {"epoch": 1, "iterations_in_epoch": 0}},
    }


def _write_text_tools(folder: Path, manifest: dict[str, Any]) -> None:
    """The code between raw text and subwords, and a script that uses it."""
    for name in _TEXT_TOOLS:
        source = PLUGIN_DIR / name
        for file in source.glob("*.py") if source.is_dir() else [source]:
            write_text(
                folder / "text_tools" / file.relative_to(PLUGIN_DIR), file.read_text("utf-8")
            )
    templates = Environment(
        loader=PackageLoader(__package__, "."), trim_blocks=True, keep_trailing_newline=True
    )
    script = templates.get_template("exported_translate.py.jinja").render(manifest)
    write_text(folder / "translate.py", script)
