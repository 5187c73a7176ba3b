"""The order of passes over one batch: clean, search, perturbed."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor

from ..models.passes import Passes
from ..objectives.bottlenecks import Gaussian, Mixture
from ..objectives.divergence import Weights
from ..objectives.perturbation import Deltas, Sphere, ascend, cut, probe_size, token_norm
from ..objectives.precomputed import with_gradients
from ..objectives.vocabulary_loss import VocabularyLoss
from .config import VatConfig, direction_of

Terms = dict[str, Tensor]


class Objective:
    def __init__(
        self, cfg: VatConfig, passes: Passes, target: Tensor, clean: Passes | None = None
    ) -> None:
        """`clean`: the passes over the source before any text noise, if the KL compares the two."""
        self.cfg, self.device = cfg, target.device
        self.passes, self.clean_passes = passes, clean or passes
        self.sides = tuple(passes.tokens) if cfg.perturb == "both" else (cfg.perturb,)
        self.weights = Weights(cfg.advt_weight, cfg.vat_weight, cfg.vat_kl)
        self.direction = direction_of(cfg)
        self.scored_rows: Tensor | slice = slice(None)
        if cfg.ignore_prefix_size:
            slots = passes.tokens["dec"].places % target.shape[1]
            self.scored_rows = slots.ge(cfg.ignore_prefix_size).nonzero()[:, 0]
        self.target = passes.pack_target(target)[self.scored_rows]
        self.vocabulary = VocabularyLoss(
            *passes.output_layer(),
            self.target,
            smoothing=cfg.label_smoothing,
            precision=passes.precision,
        )
        self._shared_memory: Any = None
        # One draw serves every pass, so that a KL between two of them sees only the perturbation.
        self._noise = passes.bottleneck.noise(len(self.target)) if passes.bottleneck else None
        self.clean_latent: Gaussian | Mixture | None = None
        self._clean_loss: Tensor | None = None  # set if its backward pass has been run already

    def plain(self) -> tuple[Tensor, Terms]:
        features = self._features(self.passes, {})
        return self.vocabulary(features, count_correct=self.cfg.report_accuracy)

    def adversarial(self, strength: float) -> tuple[Tensor, Terms]:
        """The loss with the perturbed terms at `strength` times their weights, and its parts."""
        spheres = self.spheres() if self.direction else {}
        clean, deltas = self.search(spheres)
        weights = self.weights
        loss, terms = self.vocabulary(
            clean,
            self._features(self.passes, deltas, self.cfg.perturb_cutoff),
            replace(weights, advt=strength * weights.advt, vat=strength * weights.vat),
            count_correct=self.cfg.report_accuracy,
            with_clean=self._clean_loss is None,
        )
        for side, delta in deltas.items():
            terms[f"{side}_delta"] = token_norm(delta)
            terms[f"{side}_embedding"] = spheres[side].scale
        return loss if self._clean_loss is None else loss + self._clean_loss, terms

    def spheres(self) -> dict[str, Sphere]:
        per_sentence = self.cfg.perturb_norm == "sentence"
        return {
            side: Sphere.around(
                self.passes.embeddings(side),
                self.passes.tokens[side].lengths,
                per_sentence=per_sentence,
            )
            for side in self.sides
        }

    def search(self, spheres: dict[str, Sphere]) -> tuple[Tensor, Deltas]:
        """Run the clean pass and find the perturbation; return both."""
        epsilon, steps = self.cfg.perturb_epsilon, self.cfg.perturb_steps
        same_source = self.clean_passes is self.passes and not self.cfg.word_dropout
        if same_source and "enc" not in self.sides:
            self._shared_memory = self.passes.encode(None)

        def gradients_at(deltas: Deltas) -> Deltas:
            leaves = {side: delta.detach().requires_grad_() for side, delta in deltas.items()}
            with self._replayable_dropout():
                features = self._features(self.passes, leaves)
            return self._gradients(clean, features, leaves, self.weights)

        if self.direction == "gradient":
            clean, first = self._clean_pass_with_gradients()
            return clean, ascend(spheres, first, gradients_at, epsilon=epsilon, steps=steps)
        # The KL is flat at the clean point, so its search starts from a random probe.
        probe = self.cfg.perturb_probe or probe_size(self.passes.precision.dtype)
        size = probe if self.direction == "search" else epsilon
        deltas = {side: sphere.random(size) for side, sphere in spheres.items()}
        with self._replayable_dropout():
            clean = self._features(self.clean_passes, {})
        if self.direction == "search":
            first = gradients_at(deltas)
            deltas = ascend(spheres, first, gradients_at, epsilon=epsilon, steps=steps)
        return clean, deltas

    def _clean_pass_with_gradients(self) -> tuple[Tensor, Deltas]:
        """The clean features, and the gradient of their cross-entropy at each embedding."""
        passes = self.clean_passes
        zeros = {x: torch.zeros_like(passes.embeddings(x), requires_grad=True) for x in self.sides}
        with self._replayable_dropout():
            clean = self._features(passes, zeros)
        # Otherwise the clean pass needs a later backward pass anyway, or the optimiser's scaling.
        is_final = not (self.weights.moves_clean or passes.bottleneck or self._shared_memory)
        if is_final and passes.precision.dtype != torch.float16:
            gradients = self._backward_now(clean, zeros)
            clean = clean.detach()
        else:
            gradients = self._gradients(clean, clean, zeros, Weights(advt=1.0))
        if "enc" in gradients and passes is not self.passes:
            noised = self.passes.tokens["enc"]
            gradients["enc"] = noised.carry_over(gradients["enc"], passes.tokens["enc"])
        return clean, gradients

    def _backward_now(self, clean: Tensor, leaves: Deltas) -> Deltas:
        """One backward pass gives the direction and the clean loss's share of the update."""
        loss, _ = self.vocabulary(clean)
        weights = [weight for weight in self.passes.model.parameters() if weight.requires_grad]
        # The passes share their lookups, so the perturbed one still needs that part of the graph.
        found = torch.autograd.grad(
            loss, [*leaves.values(), *weights], retain_graph=True, allow_unused=True
        )
        used = {w: g for w, g in zip(weights, found[len(leaves) :], strict=True) if g is not None}
        self._clean_loss = with_gradients(loss, list(used), list(used.values()))
        return dict(zip(leaves, found, strict=False))

    def _features(self, passes: Passes, deltas: Deltas, cutoff: float = 0.0) -> Tensor:
        if passes.model.training and (self.cfg.word_dropout or self.cfg.perturb_cutoff):
            deltas = self._without_words(passes, deltas, cutoff)
        memory = self._shared_memory or passes.encode(deltas.get("enc"))
        features = passes.decode(memory, deltas.get("dec"))[self.scored_rows]
        if not passes.bottleneck:
            return features
        latent = passes.bottleneck.analyse(features, self._noise, passes.precision)
        self.clean_latent = self.clean_latent or latent  # the clean pass always comes first
        return latent.output

    def _without_words(self, passes: Passes, deltas: Deltas, cutoff: float) -> Deltas:
        deltas = dict(deltas)
        for side, tokens in passes.tokens.items():
            # Drawn even at a rate of 0, so that every pass leaves the generator alike for dropout.
            draws = torch.rand(len(tokens.places), device=self.device)
            if rate := 1 - (1 - self.cfg.word_dropout) * (1 - cutoff * (side in self.sides)):
                chosen = passes.is_text(side) & (draws < rate)
                deltas[side] = cut(passes.embeddings(side), deltas.get(side), chosen)
        return deltas

    def _gradients(
        self, clean: Tensor, features: Tensor, leaves: Deltas, weights: Weights
    ) -> Deltas:
        """Gradients of the search loss. Those of the weights are never computed."""
        upstream = self.vocabulary.search_gradient(clean, features, weights)
        gradients = torch.autograd.grad(
            features, list(leaves.values()), upstream, retain_graph=features is clean
        )
        return dict(zip(leaves, gradients, strict=True))

    @contextmanager
    def _replayable_dropout(self) -> Iterator[None]:
        """With shared masks, rewind the generator after a pass so that the next draws the same."""
        devices = [self.device] if self.device.type == "cuda" else []
        with torch.random.fork_rng(devices, enabled=self.cfg.perturb_dropout == "shared"):
            yield
