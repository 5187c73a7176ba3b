"""From a run to a folder that works without this plugin."""

import json
import shutil
from argparse import ArgumentParser
from importlib.metadata import version
from pathlib import Path

from fairseq import models
from jinja2 import Environment, PackageLoader

from .. import __version__
from ..choices import EXPORT_FORMATS, QUANTIZATIONS
from ..decoding.conversion import bottleneck_obstacle, conversion_obstacle, write_ctranslate2
from ..decoding.loading import load_model
from ..decoding.stored_model import StoredModel
from ..errors import UserError, require_choice
from ..storage import tensor_files
from ..storage.checkpoints import Checkpoint, read_checkpoint, updates_of
from ..storage.configs import PLUGIN_DIR
from ..storage.files import atomic, copy_file, write_json, write_text
from ..storage.folder import require_free
from ..text.sentencepiece_model import SentencePieces
from ..text.subwords import Subwords

_MANIFEST = "export.json"
# They import nothing else of the plugin.
_TEXT_TOOLS = (
    "choices.py",
    *("errors.py", "storage/files.py", "runtime/machine.py", "text/*.py", "corpora/plain.py"),
    *("corpora/glossaries.py", "decoding/search.py", "decoding/piece_model.py"),
    *("decoding/line_translator.py", "cli/exit_status.py", "cli/streams.py"),
    *("cli/translating.py", "cli/values.py"),
)
_LIBRARIES = ("langcodes", "language-data", "numpy", "regex", "sentencex", "tqdm", "unicode-rbnf")
# The groups that fairseq reads when it decodes. The rest describe training, and hold its paths.
_DECODING_GROUPS = ("dataset", "generation", "interactive", "common_eval", "optimization")


def export(run: Path, out: Path, *, to: str, quantization: str = "float32") -> None:
    """Write `out` whole or not at all. A repeated call changes nothing."""
    require_choice("to", to, EXPORT_FORMATS)
    require_choice("quantization", quantization, QUANTIZATIONS)
    if to == "fairseq" and quantization != "float32":
        raise UserError(f"--quantization {quantization} needs --to ctranslate2")
    stored = StoredModel.of_run(run)
    manifest: dict[str, object] = {
        **{"format": to, "quantization": quantization, "model_sha256": stored.fingerprint},
        **{"src": stored.subwords.src, "tgt": stored.subwords.tgt, "vat_nmt": __version__},
        "copies_placeholders": stored.copies_placeholders,
    }
    if (out / _MANIFEST).is_file() and json.loads((out / _MANIFEST).read_bytes()) == manifest:
        return
    require_free(out)
    checkpoint = read_checkpoint(stored.checkpoint)
    model = load_model(stored, checkpoint)
    if obstacle := bottleneck_obstacle(model) if to == "fairseq" else conversion_obstacle(model):
        raise UserError(f"{run}: not exported, {obstacle}; `vat-nmt translate` still runs it")
    with atomic(out) as draft:
        shutil.copytree(run / "subwords", draft / "subwords")
        for dictionary in stored.dictionaries:
            shutil.copy(dictionary, draft)
        if to == "fairseq":
            tensor_files.save(_stock_checkpoint(checkpoint, manifest), draft / "model.pt")
        else:
            write_ctranslate2(model, draft, quantization)
        _write_text_tools(draft, manifest | {"positions": min(model.max_positions())})
        write_text(draft / "requirements.txt", _requirements(stored.subwords, to))
        write_json(draft / _MANIFEST, manifest)


def _stock_checkpoint(checkpoint: Checkpoint, manifest: dict[str, object]) -> Checkpoint:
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


def _write_text_tools(folder: Path, manifest: dict[str, object]) -> None:
    """The code between raw text and subwords, and a script that uses it."""
    for pattern in (*_TEXT_TOOLS, f"decoding/{manifest['format']}_decoder.py"):
        for file in PLUGIN_DIR.glob(pattern):
            copy_file(file, folder / "text_tools" / file.relative_to(PLUGIN_DIR))
    templates = Environment(
        loader=PackageLoader(__package__, "."), trim_blocks=True, keep_trailing_newline=True
    )
    script = templates.get_template("exported_translate.py.jinja").render(manifest)
    write_text(folder / "translate.py", script)


def _requirements(subwords: Subwords, engine: str) -> str:
    """At this installation's versions, since another release may split sentences otherwise."""
    names = [
        *_LIBRARIES,
        "sentencepiece" if isinstance(subwords, SentencePieces) else "subword-nmt",
    ]
    steps = subwords.preprocessing
    if "subword-nmt" in names or steps.moses or steps.normalize:
        names.append("sacremoses")
    lines = [f"{name}=={version(name)}" for name in names]
    lines.append("fairseq-fixed" if engine == "fairseq" else f"{engine}>={version(engine)}")
    return "".join(f"{line}\n" for line in lines)
