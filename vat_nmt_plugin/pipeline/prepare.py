"""From raw parallel text to a folder that fairseq can train on."""

from collections.abc import Sequence
from pathlib import Path

from ..choices import MAX_DROPPED, MISALIGNED
from ..corpora.catalogue import known_corpus
from ..corpora.data_builder import Splits, build_data
from ..corpora.fetch import open_known_corpus
from ..corpora.locate import Corpus, open_corpus
from ..corpora.settings import numbered_tests, translation_settings
from ..errors import UserError, require_choice
from ..storage.data_folder import DataFolder
from ..storage.files import atomic, scratch_beside, sha256
from ..storage.manifests import DataSettings


def prepare(
    *,
    out: Path,
    train: str | Sequence[str] = (),
    valid: str | None = None,
    tests: Sequence[str] = (),
    corpus: str | None = None,
    local: Sequence[Path] = (),
    downloads: Path | None = None,
    mirror: str | None = None,
    misaligned: str | None = None,
    max_dropped: float = MAX_DROPPED,
    **options: object,
) -> DataFolder:
    """Write `out` whole or not at all. A repeated call changes nothing.

    `options` are fields of DataSettings, and override those of a known `corpus`.
    """
    if corpus:
        options = known_corpus(corpus, str(options["src"]), str(options["tgt"])).settings | options
    misaligned = misaligned or ("keep" if corpus else "stop")  # a benchmark stays as published
    require_choice("misaligned", misaligned, MISALIGNED)
    data = DataFolder(out)
    settings = translation_settings(data, {**options, "drop_misaligned": misaligned == "drop"})
    src, tgt = settings.src, settings.tgt

    with scratch_beside(out) as scratch:

        def opened(names: str | Sequence[str]) -> list[Corpus]:
            names = [names] if isinstance(names, str) else names
            return [open_corpus(str(name), src, tgt, scratch, settings.columns) for name in names]

        test_sets = opened(tests)
        if corpus:
            training, development, own_tests = open_known_corpus(
                corpus, src, tgt, scratch, local=local, downloads=downloads, mirror=mirror
            )
            test_sets = own_tests + test_sets
        else:
            training, development = opened(train), opened([valid] if valid else [])
        splits = _splits(training, development, test_sets, settings)
        hashes = {split: _hashes(corpora) for split, corpora in splits.items()}

        if data.is_finished():
            if not data.manifest.is_made_from(settings, hashes):
                raise data.made_otherwise()
            return data
        with atomic(out) as path:
            draft = DataFolder(path)
            manifest = build_data(
                draft, splits, settings, scratch, misaligned=misaligned, max_dropped=max_dropped
            )
            manifest.input_sha256 = hashes
            for split, corpora in splits.items():
                manifest.inputs[split] = " + ".join(part.name for part in corpora)
            draft.seal(manifest)
    return data


def _splits(
    train: list[Corpus], valid: list[Corpus], tests: list[Corpus], settings: DataSettings
) -> Splits:
    if settings.weights and len(settings.weights) != len(train):
        raise UserError(f"--weights needs one number for each of the {len(train)} training corpora")
    splits = {"train": train, "valid": valid} if valid else {"train": train}
    return splits | numbered_tests(tests)


def _hashes(corpora: list[Corpus]) -> list[str]:
    return [sha256(file) for corpus in corpora for file in corpus.files]
