"""`--arch labeller`: an encoder, pooling by text or by word, a bottleneck and an output layer."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

import torch
import torch.nn.functional as F
from fairseq.models import BaseFairseqModel, register_model, register_model_architecture
from fairseq.tasks import FairseqTask
from torch import Tensor, nn

from ..errors import refuse, refusing
from ..models.bottleneck_decoder import VIB_MEND, add_bottleneck_args, build_bottleneck
from ..models.dropout import dropout
from ..objectives.precision import widen
from .encoders import ENCODERS, Encoder, Pretrained
from .passes import LabelPasses
from .pretrained import pretrained_model
from .word_pieces import WordPieces

_DEFAULTS = {"encoder_embed_dim": 128, "hidden_dim": 128, "dropout": 0.3}


@register_model("labeller")
class Labeller(BaseFairseqModel):
    PASSES = LabelPasses  # how the criterions run it

    def __init__(
        self,
        args: Namespace,
        pieces: WordPieces,
        texts: int,
        labels: int,
        stored: Path | None = None,
    ) -> None:
        """`stored` holds a pretrained encoder's settings, where a checkpoint has its weights."""
        super().__init__()
        self.texts, self.rate = texts, args.dropout
        self.encoder: Encoder
        if own := ENCODERS.get(args.encoder):
            self.encoder = own(len(pieces), pieces.pad, args.encoder_embed_dim, self.rate)
        else:
            model = pretrained_model(stored or args.encoder, with_weights=not stored)
            self.encoder = Pretrained(model, pieces.pad)
        self.hidden = nn.Linear(self.encoder.width * (4 if texts == 2 else 1), args.hidden_dim)
        self.bottleneck = build_bottleneck(args, args.hidden_dim)
        self.output = nn.Linear(args.hidden_dim, labels)

    @classmethod
    def build_model(cls, args: Namespace, task: FairseqTask) -> "Labeller":
        if not hasattr(task, "scheme"):
            refuse("--arch labeller needs --task sentence_classification or token_classification")
        if min(args.encoder_embed_dim, args.hidden_dim) < 2 or not 0 <= args.dropout < 1:
            refuse("--encoder-embed-dim and --hidden-dim must be at least 2, and --dropout below 1")
        args.encoder = task.cfg.encoder
        with refusing():
            return cls(args, task.pieces, task.scheme.texts, len(task.scheme.labels))

    @classmethod
    def add_args(cls, parser: ArgumentParser) -> None:
        parser.add_argument("--encoder-embed-dim", type=int, metavar="N", help="of bow, cnn, lstm")
        parser.add_argument("--hidden-dim", type=int, metavar="N", help="before the bottleneck")
        parser.add_argument("--dropout", type=float, metavar="P")
        add_bottleneck_args(parser)

    def states(
        self, src_tokens: Tensor, segments: Tensor, members: Tensor, starts: Tensor
    ) -> Tensor:
        """One for each label, before any bottleneck.

        `members` are the flat slots that hold text, and `starts` cut them into words or texts.
        """
        states = widen(self.encoder(src_tokens, segments)).flatten(0, 1)
        pooled = F.embedding_bag(members, states, starts, mode=self.encoder.pooling)
        if self.texts == 2:
            first, second = pooled.unflatten(0, (-1, 2)).unbind(1)
            pooled = torch.cat([first, second, (first - second).abs(), first * second], -1)
        pooled = dropout(pooled, self.rate * self.training).to(self.hidden.weight.dtype)
        return F.gelu(self.hidden(pooled)).to(pooled.dtype)

    def forward(self, **net_input: Tensor) -> Tensor:
        """Logits. In training, only other criterions than the plugin's come through here."""
        if self.training and self.bottleneck and self.bottleneck.kind == "vib":
            refuse(VIB_MEND)
        states = self.states(**net_input)
        return self.output(self.bottleneck(states) if self.bottleneck else states)


@register_model_architecture("labeller", "labeller")
def _architecture(args: Namespace) -> None:
    for name, default in _DEFAULTS.items():
        setattr(args, name, getattr(args, name, default))
