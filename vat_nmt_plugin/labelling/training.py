"""What training needs to know of classifiers and taggers."""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from random import Random

from ..choices import SIZE
from ..errors import UserError
from ..storage.configs import CONFIG_DIR, is_shipped, read_layer
from ..storage.data_folder import DataFolder
from ..storage.files import write_text
from ..storage.flags import layered, text
from ..storage.manifests import Flags, RunManifest
from ..storage.run_folder import RunFolder
from ..tasks.noise_flags import noise_mix
from ..text.augmentation import TRAINING_NOISE, NoiseMix
from ..text.noise import noised
from .pretrained import CONFIG, DEFAULT_ENCODER, OWN_ENCODERS, pretrained_config, pretrained_pieces
from .scheme import FAIRSEQ_TASKS
from .word_pieces import TOKENIZER

_FOLDER = CONFIG_DIR / "labelling"


def labelling_files(task: str, recipe: Path, given: Flags) -> list[Path]:
    """There is no size, and some shipped recipes have other settings here."""
    files = [_FOLDER / "common.yaml"]
    if _pretrained_encoder(layered(read_layer(recipe), given)):
        files.append(_FOLDER / "pretrained.yaml")
    if task == "tag":
        files.append(_FOLDER / "tag.yaml")
    files.append(recipe)
    if is_shipped(recipe) and (_FOLDER / recipe.name).is_file():
        files.append(_FOLDER / recipe.name)
    return files


class LabellingTraining:
    def __init__(self, data: DataFolder) -> None:
        self.data, self.settings = data, data.manifest.settings

    def flag_files(self, recipe: Path, size: str, given: Flags) -> list[Path]:
        if size != SIZE:
            raise UserError(f"{self.data.path}: is for labelling, which has --encoder, not --size")
        return labelling_files(self.settings.task, recipe, given)

    def completed(self, flags: Flags) -> Flags:
        encoder = flags.get("encoder", [DEFAULT_ENCODER])
        return {**flags, "encoder": encoder, "task": [FAIRSEQ_TASKS[self.settings.task]]}

    def data_arguments(self) -> list[str]:
        return [str(self.data.path)]

    def equip(self, run: RunFolder, manifest: RunManifest) -> None:
        if encoder := _pretrained_encoder(manifest.flags):
            write_text(run.subwords / TOKENIZER, pretrained_pieces(encoder).to_json())
            write_text(run.subwords / CONFIG, pretrained_config(encoder).to_json_string())
            manifest.run_vocabulary_sha256 = run.vocabulary_sha256()

    def check_resumable(self, run: RunFolder, manifest: RunManifest) -> None:
        """fairseq-train loads a pretrained encoder anew each time that it starts."""
        if encoder := _pretrained_encoder(manifest.flags):
            kept = (run.subwords / TOKENIZER).read_bytes()
            if json.loads(pretrained_pieces(encoder).to_json()) != json.loads(kept):
                raise UserError(
                    f"{run.path}: the tokenizer of {encoder} has changed since it began"
                )

    def development_noise(self, flags: Flags) -> Callable[[str], str]:
        spec, lang = text(flags, "source-noise") or "none", self.settings.src
        own = noise_mix(spec, text(flags, "noise-lexicon"), lang, Random(0))
        noise = own or NoiseMix(TRAINING_NOISE, Random(0), lang=lang)
        return partial(noised, noise=noise, tagging=self.settings.task == "tag")


def _pretrained_encoder(flags: Flags) -> str:
    name = text(flags, "encoder")
    return "" if name in OWN_ENCODERS else name
