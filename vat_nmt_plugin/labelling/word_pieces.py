"""A labeller's input: subwords, each knowing the word or the text that it is pooled into."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ..errors import UserError, needs_extra

if TYPE_CHECKING:
    from tokenizers import Encoding, Tokenizer

TOKENIZER = "tokenizer.json"
MAX_PIECES = 512

_PAD, _END = "[PAD]", "[SEP]"


class Encoded(NamedTuple):
    ids: list[int]
    segments: list[int]  # which text of a pair, as BERT wants to know
    is_text: list[bool]  # false for special symbols
    groups: list[int]  # how many of the other pieces each word has when tagging, or else each text


class WordPieces:
    """Over a Hugging Face tokenizer. Each distinct word is split once, which attacks rely on."""

    def __init__(self, tokenizer: "Tokenizer", pad: int, limit: int) -> None:
        self.tokenizer, self.pad, self.limit = tokenizer, pad, limit
        tokenizer.no_padding()
        tokenizer.no_truncation()
        tokenizer.encode_special_tokens = True  # "[PAD]" in a user's text is text
        # Where the special symbols go around one text, and around two.
        probes = {1: tokenizer.encode("a"), 2: tokenizer.encode("a", "a")}
        self._frames = {count: _frame(probe) for count, probe in probes.items()}
        self.of_word = lru_cache(1 << 18)(self._of_word)

    @classmethod
    def learn(cls, lines: Iterable[str], size: int, *, lowercase: bool) -> "WordPieces":
        """Byte-level BPE, so that no character is unknown."""
        with needs_extra("label"):
            from tokenizers import Tokenizer, decoders, models, normalizers, processors, trainers
            from tokenizers.pre_tokenizers import ByteLevel
        tokenizer = Tokenizer(models.BPE())
        steps = [normalizers.NFKC(), *[normalizers.Lowercase()] * lowercase]
        tokenizer.normalizer = normalizers.Sequence(steps)
        tokenizer.pre_tokenizer, tokenizer.decoder = ByteLevel(), decoders.ByteLevel()
        trainer = trainers.BpeTrainer(
            vocab_size=size,
            min_frequency=2,
            special_tokens=[_PAD, _END],
            initial_alphabet=ByteLevel.alphabet(),
            show_progress=False,
        )
        tokenizer.train_from_iterator((line.replace("\t", " ") for line in lines), trainer)
        tokenizer.post_processor = processors.TemplateProcessing(
            f"$A {_END}", f"$A {_END} $B:1 {_END}:1", [(_END, tokenizer.token_to_id(_END))]
        )
        return cls(tokenizer, tokenizer.token_to_id(_PAD), MAX_PIECES)  # type: ignore[arg-type]

    @classmethod
    def load(cls, folder: Path) -> "WordPieces":
        with needs_extra("label"):
            from tokenizers import Tokenizer
        content = (folder / TOKENIZER).read_bytes()
        try:
            tokenizer = Tokenizer.from_buffer(content)
            return cls(tokenizer, tokenizer.padding["pad_id"], tokenizer.truncation["max_length"])  # type: ignore[index]
        except (ValueError, TypeError):
            raise UserError(f"{folder / TOKENIZER}: is damaged") from None

    def to_json(self) -> str:
        """The format has a place for the padding symbol and the limit."""
        stored = type(self.tokenizer).from_str(self.tokenizer.to_str())
        stored.enable_padding(pad_id=self.pad, pad_token=stored.id_to_token(self.pad))
        stored.enable_truncation(self.limit)
        return stored.to_str()

    def __len__(self) -> int:
        return self.tokenizer.get_vocab_size()

    def _of_word(self, word: str) -> list[int]:
        return self.tokenizer.encode(f" {word}", add_special_tokens=False).ids if word else []

    def count(self, line: str) -> int:
        return sum(len(self.of_word(word)) for word in line.split())

    def shown(self, word: str) -> list[str]:
        """Its pieces as text, with subword-nmt's mark where the word goes on."""
        spaced = f" {word}"
        spans = self.tokenizer.encode(spaced, add_special_tokens=False).offsets
        texts = [spaced[start:end].strip() for start, end in spans]
        return [f"{text}@@" for text in texts[:-1]] + texts[-1:]

    def _room(self, texts: int) -> int:
        return self.limit - sum(text is None for _, _, text in self._frames[texts])

    def whole(self, line: str) -> Encoded:
        """One text or a pair. Past the limit, the longer text loses its end."""
        texts = [[*chain.from_iterable(map(self.of_word, x.split()))] for x in line.split("\t")]
        room = self._room(len(texts))
        if sum(map(len, texts)) > room:
            most = max(room // 2, room - min(map(len, texts))) if len(texts) > 1 else room
            texts = [pieces[:most] for pieces in texts]
        return self._framed(texts, [*map(len, texts)])

    def by_word(self, line: str) -> Iterator[Encoded]:
        """As many windows as it takes to hold every word."""
        room = self._room(1)
        pieces: list[int] = []
        groups: list[int] = []
        for word in line.split(" "):
            own = self.of_word(word)[:room]
            if len(pieces) + len(own) > room:
                yield self._framed([pieces], groups)
                pieces, groups = [], []
            pieces += own
            groups.append(len(own))
        yield self._framed([pieces], groups)

    def encode(self, line: str, *, tagging: bool) -> list[Encoded]:
        return list(self.by_word(line)) if tagging else [self.whole(line)]

    def _framed(self, texts: list[list[int]], groups: list[int]) -> Encoded:
        encoded = Encoded([], [], [], groups)
        for symbol, segment, text in self._frames[len(texts)]:
            ids = [symbol] if text is None else texts[text]
            encoded.ids.extend(ids)
            encoded.segments.extend([segment] * len(ids))
            encoded.is_text.extend([text is not None] * len(ids))
        return encoded


def _frame(probe: "Encoding") -> list[tuple[int, int, int | None]]:
    """Each special symbol's id and segment, with one entry in the place of each text."""
    frame: list[tuple[int, int, int | None]] = []
    texts = 0
    for symbol, segment, special in zip(
        probe.ids, probe.type_ids, probe.special_tokens_mask, strict=True
    ):
        if special:
            frame.append((symbol, segment, None))
        elif not frame or frame[-1][2] is None:
            frame.append((symbol, segment, texts))
            texts += 1
    return frame
