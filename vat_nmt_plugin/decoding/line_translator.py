"""Raw lines in, raw lines out: same count, same order."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import overload

from ..corpora.glossaries import read_glossary
from ..errors import UserError, require_count
from ..text.glossary import Glossary
from ..text.path import TextPath
from ..text.sentence_model import Translation
from .piece_model import PieceModel

GlossarySource = Path | str | Mapping[str, str] | None  # a file, or terms with their translations
_LINE_END = re.compile(r"(\r?\n)")


class LineTranslator:
    def __init__(
        self, model: PieceModel, *, as_is: bool = False, glossary: GlossarySource = None
    ) -> None:
        if as_is and glossary:
            raise UserError("--glossary cannot be used with --as-is, which runs the bare model")
        if isinstance(glossary, Path | str):
            glossary = read_glossary(Path(glossary), model.src, model.tgt)
        self.model, self.as_is = model, as_is
        self.subwords, self.decoder = model.subwords, model.decoder
        self._path = TextPath(model, Glossary(glossary, model.src, model.tgt) if glossary else None)

    @overload
    def translate(self, text: str) -> str: ...  # type: ignore[overload-overlap]

    @overload
    def translate(self, text: Iterable[str]) -> list[str]: ...

    def translate(self, text: str | Iterable[str]) -> str | list[str]:
        """One translation for each of several lines, or one string for one string."""
        if isinstance(text, str):
            parts = _LINE_END.split(text)
            parts[::2] = self.translate(parts[::2])
            return "".join(parts)
        return [best_first[0].text for best_first in self.nbest(text, 1)]

    def nbest(self, lines: Iterable[str], count: int) -> list[list[Translation]]:
        """For each line up to `count` different translations with their scores, the best first."""
        lines = [lines] if isinstance(lines, str) else list(lines)
        require_count("nbest", count)
        if count > self.decoder.settings.beam:
            raise UserError(f"--nbest {count} needs a --beam of at least {count}")
        if self.as_is:
            return [found.best(count) for found in self.model.translate_as_is(lines)]
        return self._path.translate(lines, count)
