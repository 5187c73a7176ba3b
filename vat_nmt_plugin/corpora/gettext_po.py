"""gettext's PO files."""

import gettext
from collections.abc import Iterator
from pathlib import Path

import polib

from ..errors import UserError
from ..text.languages import base_language
from .plain import Row, open_bytes
from .reading import Reading, one_line

_MANY = 5  # a count that takes the usual plural in the languages that have several


def read_po(path: Path, reading: Reading) -> Iterator[Row]:
    catalogue = _parsed(path)
    language = catalogue.metadata.get("Language", "").partition("@")[0]
    step = -1 if _is_backwards(language, path, reading) else 1
    singular, plural = _plural_forms(catalogue, path)
    pairs = 0
    for entry in catalogue:
        reading.line = entry.linenum
        forms = [(entry.msgid, entry.msgstr or entry.msgstr_plural.get(singular, ""))]
        if entry.msgid_plural and plural != singular:
            forms.append((entry.msgid_plural, entry.msgstr_plural.get(plural, "")))
        for original, translation in forms:
            if entry.obsolete or not translation.strip():
                reading.skipped["obsolete" if entry.obsolete else "untranslated"] += 1
            elif entry.fuzzy:
                reading.skipped["fuzzy"] += 1
            else:
                pairs += 1
                yield (one_line(original), one_line(translation))[::step]
    if not pairs:
        raise reading.no_pairs(path, {language} - {""})


def _parsed(path: Path) -> polib.POFile:
    with open_bytes(path) as stream:
        content = stream.read()
    try:
        encoding = polib.detect_encoding(content.decode("latin-1"))  # as its header states it
        # With a line break, polib cannot take the text for the name of a file.
        return polib.pofile(content.decode(encoding).removeprefix("\ufeff") + "\n")
    except (OSError, ValueError) as error:
        raise UserError(f"{path}: not a valid PO file: {error}") from None


def _is_backwards(language: str, path: Path, reading: Reading) -> bool:
    """The header names the language of the translations. The originals are mostly English."""
    if not language:
        return base_language(reading.tgt) == "en"
    is_source, is_target = reading.sides([language])
    if not (is_source or is_target):
        raise reading.no_pairs(path, {f"translations into {language}"})
    return bool(is_source)


def _plural_forms(catalogue: polib.POFile, path: Path) -> tuple[int, int]:
    """Which of an entry's translations are for one thing, and for many."""
    rule = catalogue.metadata.get("Plural-Forms", "").partition("plural=")[2].strip("; ")
    if rule in ("", "EXPRESSION"):  # the latter is left from a template
        return 0, 1
    try:
        form_for = gettext.c2py(rule)
        return form_for(1), form_for(_MANY)
    except (ValueError, ZeroDivisionError):
        raise UserError(f"{path}: its header's Plural-Forms is not valid: {rule!r}") from None
