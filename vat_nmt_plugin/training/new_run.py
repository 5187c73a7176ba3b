"""What a new run keeps of its data, so that it outlives it."""

import shutil

from ..storage.data_folder import DataFolder
from ..storage.files import copy_file
from ..storage.line_hashes import write_hashes
from ..storage.manifests import RunManifest
from ..storage.run_folder import RunFolder
from .trainable import trainable


def equip_run(data: DataFolder, run: RunFolder, manifest: RunManifest) -> None:
    for earlier_attempt in (run.subwords, run.held_out.path):
        shutil.rmtree(earlier_attempt, ignore_errors=True)
    for file in data.subwords.iterdir():
        copy_file(file, run.subwords / file.name)
    for split in data.held_out():
        for file in (data.path / "text").glob(f"{split}.*"):
            copy_file(file, run.held_out.path / "text" / file.name)
    copy_file(data.path / data.MANIFEST, run.held_out.path / data.MANIFEST)
    write_hashes(run.trained_on, data.training_lines())
    trainable(data).equip(run, manifest)
