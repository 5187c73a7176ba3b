"""The methods written the plain way: stock modules, padded batches, whole logit tensors.

The tests hold the fast path to this, and the benchmark times it as the textbook implementation.
"""

import torch
import torch.nn.functional as F
from fairseq.criterions.label_smoothed_cross_entropy import label_smoothed_nll_loss

TOKENS = {"enc": "src_tokens", "dec": "prev_output_tokens"}
PAD = 1


def log_probs(model, net_input, deltas):
    """Run the model with [batch, length, width] deltas added to its word embeddings."""
    pending = iter([deltas.get("enc"), deltas.get("dec")])

    def add(_module, _inputs, embedded):
        delta = next(pending)
        return embedded if delta is None else embedded + delta.to(embedded.dtype)

    tables = {model.encoder.embed_tokens, model.decoder.embed_tokens}
    hooks = [table.register_forward_hook(add) for table in tables]
    logits = model(**net_input)[0]
    for hook in hooks:
        hook.remove()
    return logits.to(torch.promote_types(logits.dtype, torch.float32)).log_softmax(-1)


def reference_loss(model, sample, cfg, probe=1e-3, noise=None):
    """`cfg` has the criterion's flags; `noise(real, width)` fixes the probe's direction."""
    net_input, target = sample["net_input"], sample["target"]
    scored = target.ne(PAD)

    def cross_entropy(lprobs):
        flat = lprobs.flatten(0, 1), target.flatten()
        return label_smoothed_nll_loss(*flat, cfg.label_smoothing, ignore_index=PAD)[0]

    clean = log_probs(model, net_input, {})
    terms = {"ce_loss": cross_entropy(clean)}
    if not (cfg.advt_weight or cfg.vat_weight):
        return terms["ce_loss"], terms
    fixed = clean.detach().exp()

    def added_terms(deltas, clean):
        perturbed, added = log_probs(model, net_input, deltas), {}
        if cfg.advt_weight:
            added["advt_loss"] = cross_entropy(perturbed)
        if cfg.vat_weight and cfg.vat_kl == "fixed":
            pointwise = fixed * (clean.detach() - perturbed)
            added["vat_loss"] = pointwise.sum(-1)[scored].sum()
        elif cfg.vat_weight:
            both = sum(
                F.kl_div(a, b, log_target=True, reduction="none")
                for a, b in ((perturbed, clean), (clean, perturbed))
            )
            added["vat_loss"] = both.sum(-1)[scored].sum() / 2
        weights = {"advt_loss": cfg.advt_weight, "vat_loss": cfg.vat_weight}
        return sum(weights[name] * value for name, value in added.items()), added

    real, scale, deltas = {}, {}, {}
    for side in ("enc", "dec") if cfg.perturb == "both" else (cfg.perturb,):
        stack = model.encoder if side == "enc" else model.decoder
        tokens = net_input[TOKENS[side]]
        if side == "enc" and getattr(stack, "left_pad", False):  # the LSTM moves padding right
            tokens = tokens.flip(1)
        real[side] = tokens.ne(PAD)
        embedded = stack.embed_tokens.weight.detach()[tokens]
        scale[side] = embedded[real[side]].square().sum(-1).mean().sqrt()
        deltas[side] = (
            noise(real[side], embedded.shape[-1]) if noise else torch.randn_like(embedded)
        )

    def project(directions, size):
        projected = {}
        for side, direction in directions.items():
            direction = direction * real[side][..., None]
            if cfg.perturb_norm == "token":
                unit = F.normalize(direction, dim=2, eps=1e-30)
            else:
                lengths = real[side].sum(1).to(direction.dtype)[:, None, None]
                unit = F.normalize(direction, dim=(1, 2), eps=1e-30) * lengths.sqrt()
            projected[side] = size * scale[side] * unit
        return projected

    deltas = project(deltas, probe if cfg.vat_weight else 0.0)
    for step in range(cfg.perturb_steps):
        leaves = {side: delta.detach().requires_grad_() for side, delta in deltas.items()}
        gradients = torch.autograd.grad(added_terms(leaves, clean.detach())[0], [*leaves.values()])
        moves = project(dict(zip(leaves, gradients, strict=True)), cfg.perturb_epsilon)
        if step:
            moves = project(
                {side: deltas[side] + moves[side] for side in moves}, cfg.perturb_epsilon
            )
        deltas = moves
    added_loss, added = added_terms(deltas, clean)
    return terms["ce_loss"] + added_loss, terms | added
