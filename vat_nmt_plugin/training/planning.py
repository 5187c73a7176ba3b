"""The manifest that a run is to have: that of a new one, or of one that goes on."""

import importlib.util
from collections.abc import Sequence
from dataclasses import dataclass

from ..choices import RECIPE, SIZE
from ..errors import UserError
from ..storage.configs import find_config, names, read_layer
from ..storage.data_folder import DataFolder
from ..storage.flags import Layer, layered, parse_flags
from ..storage.manifests import Flags, RunManifest
from ..storage.run_folder import RunFolder
from .recipes import Layers
from .resuming import PLACE_FLAGS, has_begun, with_progress
from .schedule import ENDINGS, pinned_shares, save_interval
from .trainable import trainable

# The run's layout depends on these.
_FIXED_FLAGS = {
    *("user-dir", "save-dir", "log-format", "source-lang", "target-lang"),
    *("no-save", "no-last-checkpoints", "checkpoint-suffix"),
}


@dataclass(frozen=True)
class Precedent:
    """An earlier run that a new one must compare with, whatever the defaults have become."""

    manifest: RunManifest
    extra: Sequence[str]  # the flags that were its own

    def defaults_for(self, recipe: str) -> Flags:
        left_out = {*parse_flags(self.extra), *PLACE_FLAGS}
        if recipe != self.manifest.recipe:
            for name in (recipe, self.manifest.recipe):
                left_out.update(read_layer(find_config("recipes", name), self.manifest.size))
        return {name: x for name, x in self.manifest.flags.items() if name not in left_out}


@dataclass(frozen=True)
class Request:
    recipe: str | None = None
    size: str | None = None
    extra: Sequence[str] = ()
    precedent: Precedent | None = None


def plan_run(data: DataFolder, run: RunFolder, request: Request) -> RunManifest:
    """With the record of what is done already. Writes nothing."""
    earlier = run.manifest if has_begun(run) else None
    recipe = request.recipe or (earlier.recipe if earlier else RECIPE)
    size = request.size or (earlier.size if earlier else SIZE)
    if earlier and (recipe, size) == (earlier.recipe, earlier.size):
        flags, shares_batches = _resumed_flags(data, earlier, request), earlier.shares_batches
    else:
        flags, shares_batches = _new_flags(data, recipe, size, request)
    flags = trainable(data).completed(flags)
    _check(flags)

    prepared = data.manifest
    manifest = RunManifest(
        src=prepared.settings.src,
        tgt=prepared.settings.tgt,
        recipe=recipe,
        size=size,
        flags=flags,
        pinned_flags=pinned_shares(flags),
        shares_batches=shares_batches,
        scheme=prepared.scheme,
        data=prepared.identity(),
        training_sha256=data.training_sha256(),
        vocabulary_sha256=data.vocabulary_sha256(),
    )
    return with_progress(run, earlier, manifest) if earlier else manifest


def _layers(data: DataFolder, recipe: str, size: str, given: Flags) -> Layers:
    files = trainable(data).flag_files(find_config("recipes", recipe), size, given)
    return Layers.read(files, size, given)


def _new_flags(data: DataFolder, recipe: str, size: str, request: Request) -> tuple[Flags, bool]:
    """And whether ranks share each batch: a user's own --update-freq counts for each rank."""
    layers = _layers(data, recipe, size, parse_flags(request.extra))
    flags, own = layers.resolved(), layers.written_by_user()
    shares_batches = "update-freq" not in own
    if precedent := request.precedent:
        flags = _following(precedent, recipe, flags, own)
        shares_batches = shares_batches and precedent.manifest.shares_batches
    elif "save-interval-updates" not in own:
        flags.update(save_interval(flags, data.manifest.pairs["train"]))
    return flags, shares_batches


def _following(precedent: Precedent, recipe: str, today: Flags, own: set[str]) -> Flags:
    """Today's flags count only where a user or another recipe has a say."""
    defaults, theirs = precedent.defaults_for(recipe), precedent.manifest.flags
    kept = own | (theirs.keys() - defaults.keys())
    if recipe != precedent.manifest.recipe:
        kept |= {"criterion", *read_layer(find_config("recipes", recipe), precedent.manifest.size)}
    return layered(defaults, {name: today.get(name) for name in sorted(kept)})


def _resumed_flags(data: DataFolder, earlier: RunManifest, request: Request) -> Flags:
    """The run's own. What the user has written now lies over them, to be compared with them."""
    given = parse_flags(request.extra)
    recorded = {name: x for name, x in earlier.flags.items() if name not in PLACE_FLAGS}
    names_a_file = any(
        name and name not in names(group)
        for group, name in (("recipes", request.recipe), ("sizes", request.size))
    )
    ends_otherwise = any(given[name] != recorded.get(name) for name in ENDINGS if name in given)
    if not (names_a_file or ends_otherwise):
        return layered(recorded, given)

    # A user's file that has gone since, and is not named now, has no say.
    recipe = request.recipe or (earlier.recipe if earlier.recipe in names("recipes") else RECIPE)
    size = request.size or (earlier.size if earlier.size in names("sizes") else SIZE)
    layers = _layers(data, recipe, size, given)
    today = layered(*(layer for _, layer in layers.files), given)
    rewritten = layers.written_by_user()
    if ends_otherwise:  # the new ending takes the place of the old one
        rewritten.update(ENDINGS)
    now: Layer = {name: today.get(name) for name in sorted(rewritten)}
    return layered(recorded, now, given)


def _check(flags: Flags) -> None:
    if fixed := sorted(_FIXED_FLAGS & flags.keys()):
        raise UserError(
            f"--{fixed[0]} cannot be changed here; call fairseq-train yourself for that"
        )
    # fairseq would train on, with a warning in a log that nobody is reading.
    if "tensorboard-logdir" in flags and not importlib.util.find_spec("tensorboard"):
        raise UserError("--tensorboard-logdir needs TensorBoard; run `pip install tensorboard`")
