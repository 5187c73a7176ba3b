"""What training needs to know of a task, and translation's answers."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Protocol

from ..errors import UserError
from ..storage.configs import CONFIG_DIR, find_config
from ..storage.data_folder import DataFolder
from ..storage.files import copy_file
from ..storage.flags import number
from ..storage.manifests import Flags, RunManifest
from ..storage.run_folder import RunFolder
from ..text.augmentation import TRAINING_NOISE, NoiseMix


class Trainable(Protocol):
    def flag_files(self, recipe: Path, size: str, given: Flags) -> list[Path]:
        """Each overrides those before it."""

    def completed(self, flags: Flags) -> Flags:
        """With what the data decides. Flags that do not suit it are refused."""

    def data_arguments(self) -> list[str]: ...

    def equip(self, run: RunFolder, manifest: RunManifest) -> None:
        """Give a new run what it needs beside the data's subwords."""

    def check_resumable(self, run: RunFolder, manifest: RunManifest) -> None: ...

    def development_noise(self, flags: Flags) -> Callable[[str], str]: ...


def trainable(data: DataFolder) -> Trainable:
    if not data.manifest.scheme:
        return TranslationTraining(data)
    from ..labelling.training import LabellingTraining

    return LabellingTraining(data)


@dataclass(frozen=True)
class TranslationTraining:
    data: DataFolder

    def flag_files(self, recipe: Path, size: str, given: Flags) -> list[Path]:
        return translation_files(recipe, size)

    def completed(self, flags: Flags) -> Flags:
        if "encoder" in flags:
            raise UserError(
                f"{self.data.path}: is for translation, which has --size, not --encoder"
            )
        backtranslation = self.data.manifest.backtranslation
        if number(flags, "bidirectional") and backtranslation and not backtranslation.tag:
            raise UserError(
                f"{self.data.path}: was made with --no-tag, so --bidirectional would learn to "
                "write its synthetic sources; pass --bidirectional 0"
            )
        return flags

    def data_arguments(self) -> list[str]:
        settings = self.data.manifest.settings
        return [str(self.data.bin), "--source-lang", settings.src, "--target-lang", settings.tgt]

    def equip(self, run: RunFolder, manifest: RunManifest) -> None:
        for lang in (manifest.src, manifest.tgt):
            copy_file(self.data.dictionary(lang), run.dictionary(lang))

    def check_resumable(self, run: RunFolder, manifest: RunManifest) -> None:
        """The hashes in the manifest cover all that a translation run depends on."""

    def development_noise(self, flags: Flags) -> Callable[[str], str]:
        return NoiseMix(TRAINING_NOISE, Random(0), lang=self.data.manifest.settings.src)


def translation_files(recipe: Path, size: str) -> list[Path]:
    return [CONFIG_DIR / "common.yaml", find_config("sizes", size), recipe]
