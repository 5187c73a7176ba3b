"""Keeps the candidates that a causal language model finds likeliest among their neighbours."""

import torch
import torch.nn.functional as F
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoModelForCausalLM, AutoTokenizer

from ...errors import UserError
from ...text.words import Sentence
from .search import Candidates

_KEPT = 4
_CONTEXT = 2  # words on each side; whole texts would cost the square of their length


class LanguageModel:
    def __init__(self, name: str) -> None:
        """`name` is a Hugging Face name or a folder. Code that comes with a model is never run."""
        try:
            self.tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
            self.model = AutoModelForCausalLM.from_pretrained(name, trust_remote_code=False)
        except (OSError, ValueError) as error:
            raise UserError(f"--language-model {name}: {str(error).splitlines()[0]}") from None

    def filter(self, sentence: Sentence, candidates: Candidates) -> Candidates:
        kept = dict(candidates)
        for place, words in candidates.items():
            if len(words) > _KEPT:
                start, end = max(place - _CONTEXT, 0), place + _CONTEXT + 1
                near = Sentence(
                    sentence.words[start:end], ["", *sentence.gaps[start + 1 : end + 1]]
                )
                texts = [near.with_swaps({place - start: word}).rstrip() for word in words]
                scores = self.log_probabilities(texts)
                kept[place] = [words[index] for index in scores.topk(_KEPT).indices]
        return kept

    @torch.inference_mode()
    def log_probabilities(self, texts: list[str]) -> torch.Tensor:
        tokenizer = self.tokenizer
        start = tokenizer.eos_token_id if tokenizer.bos_token_id is None else tokenizer.bos_token_id
        encoded = tokenizer(texts, add_special_tokens=False).input_ids
        rows = [torch.tensor([start, *ids][: tokenizer.model_max_length]) for ids in encoded]
        tokens = pad_sequence(rows, batch_first=True, padding_value=-100)
        inputs = tokens[:, :-1]
        logits = self.model(inputs.clamp_min(0), attention_mask=inputs >= 0).logits.float()
        losses = F.cross_entropy(logits.flatten(0, 1), tokens[:, 1:].flatten(), reduction="none")
        return -losses.view(len(texts), -1).sum(1)
