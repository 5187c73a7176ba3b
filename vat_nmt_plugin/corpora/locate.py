"""From the name that a user gives to the files behind it, and their reader."""

import re
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ..errors import UserError
from .archives import is_archive, unpack
from .markup import read_segments, read_train_tags, read_wmt_xml
from .plain import Row, read_parallel
from .tsv import read_tsv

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


def open_corpus(name: str, src: str, tgt: str, scratch: Path) -> Corpus:
    """`name` is a prefix, a file, `SOURCE,REFERENCE...`, or one of these inside a tar archive."""
    if not (path := Path(name)).name:
        raise UserError(f"{name!r} names no corpus; give a prefix P of P.{src} and P.{tgt}")
    listed = [Path(part) for part in name.split(",")]
    if len(listed) > 1 and listed[0].is_file():
        return _of_files(name, listed, src, tgt)
    if archive := next((p for p in (path, *path.parents) if is_archive(p) and p.is_file()), None):
        folder = Path(tempfile.mkdtemp(dir=scratch), archive.name)  # messages will name it
        inner = path.relative_to(archive)
        wanted = _prefix(inner.name, src, tgt) or inner.name
        unpacked = unpack(archive, folder, lambda member: member.startswith(wanted))
        path = folder / inner if inner.name else _only_corpus(archive, folder, unpacked, src, tgt)
    if files := find_files(path, src, tgt):
        return _of_files(name, files, src, tgt)
    if path.is_file() and not _prefix(path.name, src, tgt):
        raise UserError(
            f"{name}: not a known format; give a .tsv or WMT .xml file, a prefix P of the files "
            f"P.{src} and P.{tgt}, or SOURCE,REFERENCE"
        )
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
    return (
        [path] if path.is_file() and _format(path) in (".tsv", ".xml") and not prefixes[1] else []
    )


def corpus_of(files: Sequence[Path], src: str, tgt: str, *, verbatim: bool = False) -> Corpus:
    first = files[0]
    rows: Callable[[], Iterator[Row]]
    if len(files) == 1:
        rows = partial(read_tsv if _format(first) == ".tsv" else read_wmt_xml, first, src, tgt)
    elif _format(first) in (".xml", ".sgm", ".sgml"):
        rows = partial(read_segments, *files, verbatim=verbatim)
    elif first.name.lower().startswith("train.tags."):
        rows = partial(read_train_tags, *files[:2], verbatim=verbatim)
    else:
        rows = partial(read_parallel, *files)
    return Corpus(_prefix(first.name, src, tgt) or first.name, files, rows)


def _of_files(name: str, files: Sequence[Path], src: str, tgt: str) -> Corpus:
    return Corpus(name, files, corpus_of(files, src, tgt).rows)


def _format(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _pattern(ending: str, src: str, tgt: str) -> str:
    return f"(?i:{ending.format(src=src, tgt=tgt)}(\\.gz)?)"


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
    found = sorted(path for path in candidates if find_files(path, src, tgt))
    if len(found) != 1:
        listing = ", ".join(str(archive / path.relative_to(folder)) for path in found[:20])
        advice = f"; name one: {listing}" if found else ""
        raise UserError(f"{archive}: holds {len(found)} {src}-{tgt} corpora{advice}")
    return found[0]
