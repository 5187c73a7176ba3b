"""From the name that a user gives to the files behind it, and their reader."""

import re
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from pathlib import Path

from ..errors import UserError
from ..text.languages import closest
from .archives import is_archive, unpack
from .formats import READERS
from .markup import read_segments, read_train_tags
from .plain import Row, format_of, read_parallel
from .reading import Reading

# What follows a prefix in the source's name and in the references' names. Each may be gzipped.
_LAYOUTS = (
    (r"\.{src}", r"\.{tgt}"),
    (r"\.{src}", r"\.{tgt}\.?\d"),
    (r"\.{src}\.xml", r"\.{tgt}\.xml"),
    (r"[.-]src\.{src}\.sgml?", r"[.-]ref\.{tgt}\.sgml?"),
    (r"[.-]src\.{src}(\.txt)?", r"[.-]ref(\.\w+)?\.{tgt}(\.txt)?"),
    (r"\.{src}\.txt", r"\.{tgt}\.txt"),
)


@dataclass(frozen=True)
class Corpus:
    name: str
    files: Sequence[Path]
    rows: Callable[[], Iterator[Row]]
    reading: Reading = field(default_factory=lambda: Reading("", ""))

    def place(self, row: int) -> str:
        """The file and the line of a row. It reads the corpus again, as far as that."""
        skipped = self.reading.skipped.copy()
        next(islice(self.rows(), row, None), None)
        self.reading.skipped = skipped
        return f"{self.files[0]}:{self.reading.line or row + 1}"


def open_corpus(
    name: str, src: str, tgt: str, scratch: Path, columns: Sequence[str] = ()
) -> Corpus:
    """`name` is a prefix, a file, `SOURCE,REFERENCE...`, or one of these inside an archive."""
    if not (path := Path(name)).name:
        raise UserError(f"{name!r} names no corpus; give a prefix P of P.{src} and P.{tgt}")
    listed = [Path(part) for part in name.split(",")]
    if len(listed) > 1 and listed[0].is_file():
        return replace(corpus_of(listed, src, tgt), name=name)
    if archive := next((p for p in (path, *path.parents) if is_archive(p) and p.is_file()), None):
        folder = Path(tempfile.mkdtemp(dir=scratch), archive.name)  # messages will name it
        inner = path.relative_to(archive)
        wanted = _prefix(inner.name, src, tgt) or inner.name
        unpacked = unpack(archive, folder, lambda member: member.startswith(wanted))
        path = folder / inner if inner.name else _only_corpus(archive, folder, unpacked, src, tgt)
    if files := find_files(path, src, tgt):
        return replace(corpus_of(files, src, tgt, columns=columns), name=name)
    if path.is_file() and not _prefix(path.name, src, tgt):
        raise UserError(
            f"{name}: not a known format; give a file that ends in {', '.join(READERS)}, "
            f"a prefix P of the files P.{src} and P.{tgt}, or SOURCE,REFERENCE"
        )
    if format_of(path) in READERS and not _prefix(path.name, src, tgt):
        raise UserError(f"{name}: no such file")
    prefix = str(Path(name).with_name(_prefix(path.name, src, tgt) or path.name))
    missing = tgt if Path(f"{prefix}.{src}").is_file() else src
    raise UserError(
        f"{prefix}.{missing}: no such file; a prefix P stands for the files P.{src} and P.{tgt}, "
        "or for a pair in another known format"
    )


def find_files(path: Path, src: str, tgt: str) -> list[Path]:
    """The source's file and those of the references, or one file that holds both, or none."""
    if not path.parent.is_dir():
        return []
    prefixes = [path.name, _prefix(path.name, src, tgt) if path.is_file() else ""]
    names = sorted(sibling.name for sibling in path.parent.iterdir() if not sibling.is_dir())
    for prefix in filter(None, prefixes):
        for layout in _LAYOUTS:
            sources, references = (_matching(names, prefix, ending, src, tgt) for ending in layout)
            if sources and references and sources[0] not in references:
                return [path.with_name(name) for name in (sources[0], *references)]
    if path.is_file() and format_of(path) in READERS and not prefixes[1]:
        return [path]
    return _by_meaning(path, names, src, tgt)


def corpus_of(
    files: Sequence[Path],
    src: str,
    tgt: str,
    *,
    verbatim: bool = False,
    columns: Sequence[str] = (),
) -> Corpus:
    first, reading = files[0], Reading(src, tgt, columns)
    rows: Callable[[], Iterator[Row]]
    if len(files) == 1:
        rows = partial(READERS[format_of(first)], first, reading)
    elif format_of(first) in (".xml", ".sgm", ".sgml"):
        rows = partial(read_segments, *files, verbatim=verbatim)
    elif first.name.lower().startswith("train.tags."):
        rows = partial(read_train_tags, *files[:2], verbatim=verbatim)
    else:
        rows = partial(read_parallel, *files)
    return Corpus(_prefix(first.name, src, tgt) or first.name, files, rows, reading)


def _by_meaning(prefix: Path, names: list[str], src: str, tgt: str) -> list[Path]:
    """P.deu and P.eng_Latn are the files of de and en too."""
    files = [name for name in names if name.startswith(f"{prefix.name}.")]
    endings = [name[len(prefix.name) + 1 :].removesuffix(".gz") for name in files]
    sides = closest(endings, src, tgt), closest(endings, tgt, src)
    if not all(sides):
        return []
    for flag, places in zip(("--src", "--tgt"), sides, strict=True):
        rivals = sorted({endings[place] for place in places})
        if len(rivals) > 1:
            raise UserError(
                f"{prefix}: has files for {' and '.join(rivals)}; "
                f"choose one, as in {flag} {rivals[0]}"
            )
    return [prefix.with_name(files[places[0]]) for places in sides]


def _pattern(ending: str, src: str, tgt: str) -> str:
    return f"(?i:{ending.format(src=re.escape(src), tgt=re.escape(tgt))}(\\.gz)?)"


def _matching(names: list[str], prefix: str, ending: str, src: str, tgt: str) -> list[str]:
    pattern = re.compile(re.escape(prefix) + _pattern(ending, src, tgt))
    found = [name for name in names if pattern.fullmatch(name)]
    return [name for name in found if not (name.endswith(".gz") and name[:-3] in found)]


def _prefix(name: str, src: str, tgt: str) -> str:
    """The shortest prefix of which `name` is one side, if there is one."""
    endings = "|".join(_pattern(ending, src, tgt) for layout in _LAYOUTS for ending in layout)
    match = re.fullmatch(f"(.+?)(?:{endings})", name)
    return match[1] if match else ""


def _only_corpus(archive: Path, folder: Path, files: list[Path], src: str, tgt: str) -> Path:
    candidates = {file.with_name(_prefix(file.name, src, tgt) or file.name) for file in files}
    candidates |= {file.with_suffix("") for file in files}
    corpora = {tuple(find_files(path, src, tgt)): path for path in sorted(candidates)}
    # Beside the two sides P.de and P.en, OPUS keeps where each pair came from in P.xml.
    prefixes = {path for files, path in corpora.items() if len(files) > 1}
    found = sorted(
        path
        for files, path in corpora.items()
        if files and not (path.suffix == ".xml" and path.with_suffix("") in prefixes)
    )
    if len(found) != 1:
        listing = ", ".join(str(archive / path.relative_to(folder)) for path in found[:20])
        advice = f"; name one: {listing}" if found else ""
        raise UserError(f"{archive}: holds {len(found)} {src}-{tgt} corpora{advice}")
    return found[0]
