"""Raw lines in, raw lines out: same count, same order."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import torch
from fairseq.data import Dictionary
from fairseq.data.data_utils import collate_tokens
from fairseq.sequence_generator import SequenceGenerator
from torch import Tensor
from tqdm import tqdm

from ..allocator import reuse_freed_memory
from ..errors import UserError
from ..text.subwords import load_subwords
from .checkpoints import Checkpoint, build_model, read_checkpoint
from .folders import RunFolder
from .prepare import MAX_TRAINING_PIECES

_BATCH_PIECES = 10_000  # source pieces x beam
_SENTENCE_END = re.compile(r"(?<=[.!?…])\s+|(?<=[。！？])")


class Translator:
    def __init__(
        self,
        run_path: Path,
        *,
        beam: int = 5,
        device: str = "cpu",
        checkpoint: Checkpoint | None = None,
    ) -> None:
        """Load the run's chosen model, or `checkpoint` with the run's vocabulary."""
        run = RunFolder(Path(run_path))
        manifest = run.read_manifest()
        if checkpoint is None and not run.model.exists():
            raise UserError(
                f"{run.model}: no such file; run `vat-nmt train` again to finish the run"
            )
        if device == "cuda" and not torch.cuda.is_available():
            raise UserError("--device cuda: PyTorch finds no GPU")
        reuse_freed_memory()
        self.device = device
        self.subwords = load_subwords(run.subwords)
        self.dictionary = Dictionary.load(str(run.dictionary(manifest["tgt"])))
        checkpoint = checkpoint or read_checkpoint(run.model)
        self.model = model = build_model(checkpoint, self.dictionary, run.model).to(device)
        self.longest = min(MAX_TRAINING_PIECES, model.max_positions()[0] - 1)
        self.generator = SequenceGenerator(
            [model], self.dictionary, beam_size=beam, max_len_a=3, max_len_b=10
        )

    def translate(self, lines: Sequence[str]) -> list[str]:
        """One translation for each line. A blank line gives an empty one."""
        segmented = [self._segments(line) for line in lines]
        unique = sorted(dict.fromkeys(s for line in segmented for s in line), key=len, reverse=True)
        translated: dict[tuple[str, ...], str] = {}
        with tqdm(desc="translating", total=len(unique), disable=None, leave=False, delay=1) as bar:
            for batch in self._batches(unique):
                outputs = self.search(self.net_input(batch))
                translated.update(zip(batch, map(self.text, outputs), strict=True))
                bar.update(len(batch))
        return [" ".join(filter(None, map(translated.get, line))) for line in segmented]

    def _segments(self, line: str) -> list[tuple[str, ...]]:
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

    def _batches(self, longest_first: list[tuple[str, ...]]) -> Iterator[list[tuple[str, ...]]]:
        start = 0
        while start < len(longest_first):
            cost = (len(longest_first[start]) + 1) * self.generator.beam_size
            end = start + max(_BATCH_PIECES // cost, 1)
            yield longest_first[start:end]
            start = end

    def net_input(self, batch: Sequence[Sequence[str]]) -> dict[str, Tensor]:
        dictionary = self.dictionary
        rows = [
            torch.tensor([*map(dictionary.index, pieces), dictionary.eos()]) for pieces in batch
        ]
        return {
            "src_tokens": collate_tokens(rows, dictionary.pad(), left_pad=True).to(self.device),
            "src_lengths": torch.tensor([len(row) for row in rows], device=self.device),
        }

    @torch.inference_mode()
    def search(self, net_input: dict[str, Tensor]) -> list[Tensor]:
        results = self.generator.generate(None, {"net_input": net_input})
        return [best["tokens"] for best, *_ in results]

    def text(self, output: Tensor) -> str:
        pieces = map(self.dictionary.__getitem__, output.tolist())
        return self.subwords.decode(pieces, self.subwords.tgt)
