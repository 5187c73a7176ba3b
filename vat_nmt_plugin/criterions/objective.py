"""The order of passes over one batch: clean, search, perturbed."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor

from ..models.passes import Passes
from ..objectives.bottlenecks import Gaussian, Mixture
from ..objectives.perturbation import Deltas, Sphere, ascend, probe_size, token_norm
from ..objectives.vocabulary_loss import VocabularyLoss, Weights
from .config import VatConfig


class Objective:
    def __init__(self, cfg: VatConfig, passes: Passes, target: Tensor) -> None:
        self.cfg = cfg
        self.passes = passes
        self.device = target.device
        self.sides = ("enc", "dec") if cfg.perturb == "both" else (cfg.perturb,)
        self.weights = Weights(cfg.advt_weight, cfg.vat_weight, cfg.vat_kl == "symmetric")
        scored = target.ne(passes.pad)
        scored[:, : cfg.ignore_prefix_size] = False
        self.scored_rows = scored[passes.real["dec"]].nonzero()[:, 0]
        self.vocabulary = VocabularyLoss(
            *passes.output_layer(),
            target[scored],
            smoothing=cfg.label_smoothing,
            precision=passes.precision,
        )
        self._clean_memory: Any = None
        # One draw serves every pass, so that a KL between two of them sees only the perturbation.
        self._noise = passes.bottleneck.noise(len(self.scored_rows)) if passes.bottleneck else None
        self.clean_latent: Gaussian | Mixture | None = None

    def plain(self) -> tuple[Tensor, dict[str, Tensor]]:
        return self.vocabulary(self._features({}), count_correct=self.cfg.report_accuracy)

    def adversarial(self, strength: float) -> tuple[Tensor, dict[str, Tensor]]:
        """The loss with the perturbed terms at `strength` times their weights, and its parts."""
        spheres = self.spheres()
        clean, deltas = self.search(spheres)
        weights = self.weights
        weights = replace(weights, advt=strength * weights.advt, vat=strength * weights.vat)
        loss, terms = self.vocabulary(
            clean, self._features(deltas), weights, count_correct=self.cfg.report_accuracy
        )
        for side, delta in deltas.items():
            terms[f"{side}_delta"] = token_norm(delta)
            terms[f"{side}_embedding"] = spheres[side].scale
        return loss, terms

    def spheres(self) -> dict[str, Sphere]:
        per_sentence = self.cfg.perturb_norm == "sentence"
        return {
            side: Sphere.around(
                self.passes.embeddings(side), self.passes.lengths[side], per_sentence=per_sentence
            )
            for side in self.sides
        }

    def search(self, spheres: dict[str, Sphere]) -> tuple[Tensor, Deltas]:
        """Run the clean pass and find the perturbation; return both."""
        if "enc" not in self.sides:
            self._clean_memory = self.passes.encode(None)

        def gradients_at(deltas: Deltas) -> Deltas:
            leaves = {side: delta.detach().requires_grad_() for side, delta in deltas.items()}
            with self._replayable_dropout():
                return self._gradients(clean, self._features(leaves), leaves)

        if self.weights.vat:
            # The KL is flat at the clean point, so the search starts from a random probe.
            size = self.cfg.perturb_probe or probe_size(self.passes.precision.dtype)
            probes = {side: sphere.random(size) for side, sphere in spheres.items()}
            with self._replayable_dropout():
                clean = self._features({})
            first = gradients_at(probes)
        else:
            # The cross-entropy is not flat there: the clean pass doubles as the first search pass.
            zeros = {
                side: torch.zeros_like(sphere.embeddings, requires_grad=True)
                for side, sphere in spheres.items()
            }
            with self._replayable_dropout():
                clean = self._features(zeros)
            first = self._gradients(clean, clean, zeros)
        epsilon, steps = self.cfg.perturb_epsilon, self.cfg.perturb_steps
        return clean, ascend(spheres, first, gradients_at, epsilon=epsilon, steps=steps)

    def _features(self, deltas: Deltas) -> Tensor:
        memory = self._clean_memory or self.passes.encode(deltas.get("enc"))
        features = self.passes.decode(memory, deltas.get("dec"))
        if len(features) != len(self.scored_rows):
            features = features[self.scored_rows]
        if not self.passes.bottleneck:
            return features
        latent = self.passes.bottleneck.analyse(features, self._noise, self.passes.precision)
        self.clean_latent = self.clean_latent or latent  # the clean pass always comes first
        return latent.output

    def _gradients(self, clean: Tensor, features: Tensor, leaves: Deltas) -> Deltas:
        """Gradients of the search loss. Those of the weights are never computed."""
        upstream = self.vocabulary.search_gradient(clean, features, self.weights)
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
