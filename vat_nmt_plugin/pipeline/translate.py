"""Raw lines in, raw lines out: same count, same order."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from tqdm import tqdm

from ..corpora.cleaning import MAX_PIECES
from ..errors import UserError
from ..text.placeholders import passing_through
from ..text.subwords import LearntSubwords
from ..text.words import loops
from .search import Limit, Pieces, Search, longest_output, usual_output
from .stored_model import StoredModel

ENGINES = ("auto", "ctranslate2", "fairseq")
DEVICES = ("cpu", "cuda")
_SENTENCE_END = re.compile(r"(?<=[.!?…])\s+|(?<=[。！？])")


class Translator:
    def __init__(
        self,
        model: Path | str | StoredModel,
        *,
        beam: int = 5,
        device: str = "cpu",
        engine: str = "auto",
        checkpoint: dict[str, Any] | None = None,
    ) -> None:
        """Load a run's chosen model, or `checkpoint` with the run's vocabulary."""
        if not isinstance(model, StoredModel):
            model = StoredModel.of_run(Path(model), finished=checkpoint is None)
        self.subwords, self.copies = model.subwords, model.copies_placeholders
        self.decoder = _open_decoder(model, Search(beam), device, engine, checkpoint)
        self.longest = min(MAX_PIECES, self.decoder.positions - 1)

    def translate(self, lines: Sequence[str]) -> list[str]:
        """One translation for each line. A blank line gives an empty one."""
        if self.copies and isinstance(self.subwords, LearntSubwords):
            return passing_through(self._translate, lines, self.subwords.knows)
        return self._translate(lines)

    def _translate(self, lines: Sequence[str]) -> list[str]:
        segmented = {line: self._segments(line) for line in dict.fromkeys(lines)}
        unique = dict.fromkeys(pieces for line in segmented.values() for pieces in line)
        waiting = sorted(unique, key=len, reverse=True)
        translated: dict[Pieces, str] = {}
        # A model that loops would spend most of its time on the last two thirds of the limit.
        samples = self.decoder.settings.sample_from is not None
        for limit in (longest_output,) if samples else (usual_output, longest_output):
            if waiting:
                translated.update(self._finished(waiting, limit))
            waiting = [source for source in waiting if source not in translated]
        return [" ".join(filter(None, map(translated.get, segmented[line]))) for line in lines]

    def _finished(self, longest_first: list[Pieces], limit: Limit) -> Iterator[tuple[Pieces, str]]:
        """The translations that a higher limit would not change, or only by a longer loop."""
        batches, text = list(self._batches(longest_first)), self.subwords.decode
        decoded = zip(
            longest_first, chain.from_iterable(self.decoder.decode(batches, limit)), strict=True
        )
        for source, (output, was_cut) in tqdm(
            decoded, "translating", len(longest_first), disable=None, leave=False, delay=1
        ):
            # A batch's limit is that of its longest source, on which a result must not depend.
            kept = text(output[: limit(len(source))], self.subwords.tgt)
            whole = limit is longest_output or not (was_cut or len(output) > limit(len(source)))
            if whole or (loops(kept) and not loops(text(source, self.subwords.src))):
                yield source, kept

    def _segments(self, line: str) -> list[Pieces]:
        """Cut a line longer than any seen in training: into sentences, then wherever needed."""
        sentences = [self.subwords.encode(line, self.subwords.src)]
        if len(sentences[0]) > self.longest:
            sentences = [
                self.subwords.encode(s, self.subwords.src) for s in _SENTENCE_END.split(line)
            ]
        return [
            tuple(pieces[start : start + self.longest])
            for pieces in sentences
            for start in range(0, len(pieces), self.longest)
        ]

    def _batches(self, longest_first: list[Pieces]) -> Iterator[list[Pieces]]:
        start = 0
        while start < len(longest_first):
            cost = (len(longest_first[start]) + 1) * self.decoder.settings.beam
            end = start + max(self.decoder.batch_pieces // cost, 1)
            yield longest_first[start:end]
            start = end


def _open_decoder(
    model: StoredModel, search: Search, device: str, engine: str, checkpoint: dict[str, Any] | None
) -> Any:
    if engine == "ctranslate2" and device != "cpu":
        raise UserError("--engine ctranslate2 runs on the CPU only; leave out --device")
    if engine != "fairseq" and device == "cpu" and checkpoint is None:
        from .ctranslate2_decoder import CTranslate2Decoder

        decoder = CTranslate2Decoder.open(model, search)
        if not isinstance(decoder, str):
            return decoder
        if engine == "ctranslate2":
            raise UserError(f"{model.checkpoint}: {decoder}; use --engine fairseq")
    from .fairseq_decoder import FairseqDecoder

    return FairseqDecoder(model, search, device, checkpoint)
