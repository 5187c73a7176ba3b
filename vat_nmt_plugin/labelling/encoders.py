"""From subwords, padded on the right, to a state for each: [texts, slots, width]."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ..models.dropout import dropout


class Encoder(nn.Module):
    embed_tokens: nn.Module  # perturbations are added to its output
    padding_idx: int
    width: int
    pooling: str


class BagOfWords(Encoder):
    pooling = "mean"

    def __init__(self, vocabulary: int, pad: int, width: int, rate: float) -> None:
        super().__init__()
        self.padding_idx, self.width, self.rate = pad, width, rate
        self.embed_tokens = table = nn.Embedding(vocabulary, width, pad)
        table.weight.data *= 0.1  # small, so that what is learnt soon outweighs the random start

    def forward(self, tokens: Tensor, _segments: Tensor) -> Tensor:
        return dropout(self.embed_tokens(tokens), self.rate * self.training)


class Convolutions(BagOfWords):
    """After Kim (2014), with odd windows so that each subword has a state."""

    pooling = "max"

    def __init__(self, vocabulary: int, pad: int, width: int, rate: float) -> None:
        super().__init__(vocabulary, pad, width, rate)
        filters = 3 * width // 4
        self.windows = nn.ModuleList(
            nn.Conv2d(width, filters, (1, n), padding=(0, n // 2)) for n in (1, 3, 5)
        )
        self.width = filters * len(self.windows)

    def forward(self, tokens: Tensor, _segments: Tensor) -> Tensor:
        if torch.is_inference_mode_enabled() and not self.training and len(tokens) > 1:
            return self._by_lookup(tokens)
        # As an image of one row with channels last, which needs no copy. Padding is zeros.
        image = super().forward(tokens, _segments)[:, None].permute(0, 3, 1, 2)
        return F.relu(torch.cat([window(image)[:, :, 0].mT for window in self.windows], -1))

    def _by_lookup(self, tokens: Tensor) -> Tensor:
        """Filters each distinct subword once. An attack's queries share nearly all of theirs."""
        margin = len(self.windows) - 1
        padded = F.pad(tokens, (margin, margin), value=self.padding_idx)
        distinct, rows = padded.unique(return_inverse=True)
        embedded, states = self.embed_tokens(distinct), []
        window: Any
        for window in self.windows:
            filters, _, _, size = window.weight.shape
            shares = embedded @ window.weight[:, :, 0].permute(1, 2, 0).flatten(1)
            shares[:, :filters] += window.bias
            start = margin - size // 2
            seen = rows[:, start : rows.shape[1] - start].unfold(1, size, 1)  # [texts, slots, size]
            places = (seen * size + torch.arange(size, device=seen.device)).flatten(0, 1)
            states.append(F.embedding_bag(places, shares.view(-1, filters), mode="sum"))
        return torch.cat(states, -1).relu_().unflatten(0, tokens.shape)


class Recurrent(BagOfWords):
    """Two layers in each direction. Reversing each text by itself spares the slow packed kernel."""

    pooling = "max"

    def __init__(self, vocabulary: int, pad: int, width: int, rate: float) -> None:
        super().__init__(vocabulary, pad, width, rate)
        self.lstm = nn.ModuleList(nn.LSTM(width, width // 2, 2, batch_first=True) for _ in range(2))
        self.width = width // 2 * 2

    def forward(self, tokens: Tensor, _segments: Tensor) -> Tensor:
        embedded = super().forward(tokens, _segments)
        lengths = tokens.ne(self.padding_idx).sum(1, keepdim=True)
        slots = torch.arange(tokens.shape[1], device=tokens.device)
        mirrored = torch.where(slots < lengths, lengths - 1 - slots, slots)[..., None]
        onwards, _ = self.lstm[0](embedded)
        backwards, _ = self.lstm[1](embedded.gather(1, mirrored.expand_as(embedded)))
        return torch.cat([onwards, backwards.gather(1, mirrored.expand_as(backwards))], -1)


class Pretrained(Encoder):
    pooling = "mean"

    def __init__(self, model: Any, pad: int) -> None:
        super().__init__()
        self.model, self.padding_idx, self.width = model, pad, model.config.hidden_size

    @property
    def embed_tokens(self) -> nn.Module:  # type: ignore[override]
        return self.model.get_input_embeddings()

    def forward(self, tokens: Tensor, segments: Tensor) -> Tensor:
        has_segments = getattr(self.model.config, "type_vocab_size", 0) > 1
        options = {"token_type_ids": segments} if has_segments else {}
        mask = tokens.ne(self.padding_idx)
        return self.model(tokens, attention_mask=mask, **options).last_hidden_state


ENCODERS = {"bow": BagOfWords, "cnn": Convolutions, "lstm": Recurrent}
