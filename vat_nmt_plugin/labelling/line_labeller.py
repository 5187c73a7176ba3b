"""A trained classifier or tagger at work on raw lines."""

from collections.abc import Callable, Iterator, Sequence
from itertools import count, islice

import torch
from torch import Tensor

from ..errors import UserError
from ..storage.checkpoints import Checkpoint, read_checkpoint
from ..storage.run_folder import RunFolder
from .batches import net_input_of
from .model import Labeller
from .scheme import Scheme
from .word_pieces import Encoded, WordPieces

_BATCH_PIECES = 2048  # stays in the processor's cache


class LineLabeller:
    def __init__(
        self, run: RunFolder, scheme: Scheme, checkpoint: Checkpoint | None = None
    ) -> None:
        self.scheme, self.pieces = scheme, WordPieces.load(run.subwords)
        checkpoint = checkpoint or read_checkpoint(run.model)
        sizes = scheme.texts, len(scheme.labels)
        try:
            args = checkpoint["cfg"]["model"]
            self.model = Labeller(args, self.pieces, *sizes, stored=run.subwords)
            self.model.load_state_dict(checkpoint["model"])
        except (RuntimeError, AttributeError):
            raise UserError(f"{run.model}: its weights do not fit the run") from None
        self.model.eval().requires_grad_(False)

    def label(self, lines: Sequence[str]) -> list[str]:
        """One label for each line, or its words' tags between spaces. A blank line stays blank."""
        return self._label([normalised(line, self.scheme) for line in lines])

    def _label(self, texts: Sequence[str]) -> list[str]:
        distinct = list(dict.fromkeys(filter(None, texts)))
        rows, counts = self.logits(distinct)
        names = (self.scheme.labels[number] for number in rows.argmax(-1).tolist())
        answers = {"": ""}
        for text, size in zip(distinct, counts, strict=True):
            answers[text] = self.scheme.join(list(islice(names, size)))
        return [answers[text] for text in texts]

    def labelling(self, name: object) -> Callable[[Sequence[str]], list[str]]:
        """`label` for one stretch after another of the file `name`, whose lines a fault names."""
        numbers = count(1)

        def label(lines: Sequence[str]) -> list[str]:
            numbered = zip(lines, numbers, strict=False)
            return self._label([normalised(x, self.scheme, f"{name}:{n}: ") for x, n in numbered])

        return label

    @torch.inference_mode()
    def logits(self, texts: Sequence[str]) -> tuple[Tensor, list[int]]:
        """[texts or words, labels] in reading order, and how many of the rows each text has."""
        tagging = self.scheme.is_tagging
        encoded = [self.pieces.encode(text, tagging=tagging) for text in texts]
        windows = [window for own in encoded for window in own]
        sizes = [len(window.groups) if tagging else 1 for window in windows]
        order = sorted(range(len(windows)), key=lambda index: -len(windows[index].ids))
        found = [
            self.model(**net_input_of(batch, self.pieces.pad))
            for batch in _batches([windows[index] for index in order])
        ]
        rows = torch.cat(found) if found else torch.empty(0, len(self.scheme.labels))
        owners = torch.tensor([index for index in order for _ in range(sizes[index])])
        counts = [sum(len(x.groups) for x in own) if tagging else 1 for own in encoded]
        return rows[owners.argsort(stable=True)], counts


def normalised(line: str, scheme: Scheme, place: str = "") -> str:
    """With single spaces, and a tab only between the texts of a pair."""
    if scheme.texts == 1 or not line.strip():
        return " ".join(line.split())
    if (found := line.count("\t") + 1) != 2:
        raise UserError(f"{place}expected a pair of texts parted by a tab, found {found}")
    return "\t".join(" ".join(text.split()) for text in line.split("\t"))


def _batches(longest_first: list[Encoded]) -> Iterator[list[Encoded]]:
    start = 0
    while start < len(longest_first):
        size = max(_BATCH_PIECES // max(len(longest_first[start].ids), 1), 1)
        yield longest_first[start : (start := start + size)]
