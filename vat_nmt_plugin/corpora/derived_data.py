"""Data folders that are made from another one: turned round, or with synthetic pairs."""

from collections.abc import Iterable

from msgspec.structs import replace

from ..errors import UserError
from ..storage.data_folder import DataFolder
from ..storage.manifests import Backtranslation, Counts, DataManifest, Synthetic
from ..text.subword_folder import copy_subwords
from ..text.subwords import BACKTRANSLATED
from .cleaning import Cleaner
from .data_builder import usual_ratio
from .plain import Row
from .split_writer import Section, SplitWriter


def write_reversed(data: DataFolder, out: DataFolder) -> None:
    """The real training pairs and the development set, with their sides exchanged."""
    manifest = data.manifest
    writer = SplitWriter(out, copy_subwords(data.subwords, out.subwords, reverse=True))
    pairs = {}
    for split, rows in (("train", data.real_pairs()), ("valid", data.rows("valid"))):
        (pairs[split],) = writer.write(split, [Section((row[1], row[0]) for row in rows)])
    settings = replace(manifest.settings, src=manifest.settings.tgt, tgt=manifest.settings.src)
    out.seal(DataManifest(settings=settings, input_sha256=manifest.input_sha256, pairs=pairs))


def write_mixed(
    data: DataFolder,
    out: DataFolder,
    synthetic: Iterable[Row],
    plan: Backtranslation,
    monolingual: Counts,
) -> None:
    """Real pairs first. Synthetic pairs of an earlier round are replaced."""
    manifest = data.manifest
    writer = SplitWriter(out, copy_subwords(data.subwords, out.subwords))
    cleaner = Cleaner(replace(manifest.settings, clean=True), data.held_out_rows())
    cleaner.expect_ratio(usual_ratio(writer.subwords, data.rows("valid")))
    sections = [Section(data.real_pairs()) for _ in range(plan.upsample)]
    tags = [BACKTRANSLATED] if plan.tag else []
    sections.append(Section(cleaner.by_text(synthetic), tags, cleaner.keeps_lengths))
    *copies, added = writer.write("train", sections)
    if not added:
        raise UserError("every synthetic pair was dropped; the reverse model needs more training")

    manifest.pairs["train"] = sum(copies) + added
    for split in data.held_out():
        writer.write_held_out(split, list(data.rows(split)))
    manifest.synthetic = Synthetic(
        round=manifest.synthetic.round + 1 if manifest.synthetic else 1,
        real_pairs=copies[0],
        pairs=added,
        ratio=round(added / sum(copies), 3),
        dropped=cleaner.dropped,
        monolingual=monolingual,
    )
    manifest.backtranslation = plan
    out.seal(manifest)
