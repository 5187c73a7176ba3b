"""The methods written the plain way: stock modules, padded batches, whole logit tensors.

The tests hold the fast path to this, and the benchmark times it as the textbook implementation.
"""

from itertools import combinations

import torch
import torch.nn.functional as F
from fairseq.criterions.label_smoothed_cross_entropy import label_smoothed_nll_loss
from fairseq.utils import convert_padding_direction
from torch.distributions import Normal, kl_divergence

from vat_nmt_plugin.objectives.precision import widen

TOKENS = {"enc": "src_tokens", "dec": "prev_output_tokens"}
PAD, EOS = 1, 2


def as_embedded(model, net_input, side):
    """The padded tokens of one side, as its embedding table sees them."""
    tokens = net_input[TOKENS[side]]
    if side == "enc" and getattr(model.encoder, "left_pad", False):  # the LSTM moves padding right
        return convert_padding_direction(tokens, PAD, left_to_right=True)
    return tokens


def log_probs(model, net_input, deltas, zeroed=()):
    """Run the model with [batch, length, width] deltas added to its word embeddings."""
    pending = iter(TOKENS)

    def add(_module, _inputs, embedded):
        side = next(pending)
        if side in deltas:
            embedded = embedded + deltas[side].to(embedded.dtype)
        return embedded * ~zeroed[side][..., None] if side in zeroed else embedded

    tables = {model.encoder.embed_tokens, model.decoder.embed_tokens}
    hooks = [table.register_forward_hook(add) for table in tables]
    unsorted = {"enforce_sorted": False} if hasattr(model.encoder, "lstm") else {}
    memory = model.encoder(net_input["src_tokens"], net_input["src_lengths"], **unsorted)
    logits = model.decoder(net_input["prev_output_tokens"], encoder_out=memory)[0]
    for hook in hooks:
        hook.remove()
    return widen(logits).log_softmax(-1)


def reference_loss(model, sample, cfg, probe=1e-3, noise=None, draws=torch.rand):
    """`cfg` has the criterion's flags.

    `noise(real, width)` fixes the probe's direction, and `draws(count)` which tokens are zeroed.
    """
    net_input, target = sample["net_input"], sample["target"]
    clean_input = net_input
    if cfg.clean_source == "original" and (cfg.advt_weight or cfg.vat_weight):
        source = sample.get("original_source", net_input["src_tokens"])
        clean_input = net_input | {"src_tokens": source, "src_lengths": source.ne(PAD).sum(1)}
    sides = ("enc", "dec") if cfg.perturb == "both" else (cfg.perturb,)

    def run(inputs, deltas, cutoff=0.0):
        zeroed = {}
        for side in TOKENS if cfg.word_dropout or cutoff else ():
            rate = 1 - (1 - cfg.word_dropout) * (1 - cutoff * (side in sides))
            tokens = as_embedded(model, inputs, side)
            zeroed[side] = torch.zeros_like(tokens, dtype=torch.bool)
            zeroed[side][tokens.ne(PAD)] = draws(int(tokens.ne(PAD).sum())) < rate
            zeroed[side] &= tokens.ne(EOS)
        return log_probs(model, inputs, deltas, zeroed)

    scored = target.ne(PAD)

    def cross_entropy(lprobs):
        flat = lprobs.flatten(0, 1), target.flatten()
        return label_smoothed_nll_loss(*flat, cfg.label_smoothing, ignore_index=PAD)[0]

    clean = run(clean_input, {})
    terms = {"ce_loss": cross_entropy(clean)}
    if not (cfg.advt_weight or cfg.vat_weight):
        return terms["ce_loss"], terms

    def added_terms(deltas, clean, cutoff=0.0):
        perturbed, added = run(net_input, deltas, cutoff), {}
        if cfg.advt_weight:
            added["advt_loss"] = cross_entropy(perturbed)
        if cfg.vat_weight and cfg.vat_kl != "symmetric":
            own = clean.detach() if cfg.vat_kl == "fixed" else clean
            added["vat_loss"] = (own.exp() * (own - perturbed)).sum(-1)[scored].sum()
        elif cfg.vat_weight:
            both = sum(
                F.kl_div(a, b, log_target=True, reduction="none")
                for a, b in ((perturbed, clean), (clean, perturbed))
            )
            added["vat_loss"] = both.sum(-1)[scored].sum() / 2
        weights = {"advt_loss": cfg.advt_weight, "vat_loss": cfg.vat_weight}
        return sum(weights[name] * value for name, value in added.items()), added

    real, scale, deltas = {}, {}, {}
    for side in sides if cfg.perturb_epsilon else ():
        stack = model.encoder if side == "enc" else model.decoder
        tokens = as_embedded(model, net_input, side)
        real[side] = tokens.ne(PAD)
        embedded = widen(stack.embed_tokens.weight.detach()[tokens])
        scale[side] = embedded[real[side]].square().sum(-1).mean().sqrt()
        deltas[side] = (
            noise(real[side], embedded.shape[-1]) if noise else torch.randn_like(embedded)
        )

    def project(directions, size):
        projected = {}
        for side, direction in directions.items():
            direction = widen(direction) * real[side][..., None]
            if cfg.perturb_norm == "token":
                unit = F.normalize(direction, dim=2, eps=1e-30)
            else:
                lengths = real[side].sum(1).to(direction.dtype)[:, None, None]
                unit = F.normalize(direction, dim=(1, 2), eps=1e-30) * lengths.sqrt()
            projected[side] = size * scale[side] * unit
        return projected

    def clean_gradients():
        """For the noised source's tokens; that of the nearest equal token, if there is one."""
        shapes = {side: as_embedded(model, clean_input, side).shape for side in deltas}
        leaves = {x: deltas[x].new_zeros(*shapes[x], deltas[x].shape[-1]) for x in deltas}
        leaves = {side: leaf.requires_grad_() for side, leaf in leaves.items()}
        found = torch.autograd.grad(cross_entropy(run(clean_input, leaves)), [*leaves.values()])
        for side, gradient in zip(leaves, found, strict=True):
            ours, theirs = (as_embedded(model, x, side) for x in (net_input, clean_input))
            moved = torch.zeros_like(deltas[side])
            for row, (new, old) in enumerate(zip(ours, theirs, strict=True)):
                places = [tokens.ne(PAD).nonzero()[:, 0].tolist() for tokens in (new, old)]
                for n, place in enumerate(places[0]):
                    equals = [
                        (abs(n - m), x) for m, x in enumerate(places[1]) if old[x] == new[place]
                    ]
                    moved[row, place] = gradient[row, min(equals)[1]] if equals else 0
            yield moved

    random = cfg.perturb_direction == "random"
    from_clean = cfg.perturb_direction == "gradient"
    from_clean |= not cfg.vat_weight and clean_input is not net_input
    deltas = project(deltas, cfg.perturb_epsilon if random else probe if cfg.vat_weight else 0.0)
    for step in range(cfg.perturb_steps if deltas and not random else 0):
        leaves = {side: delta.detach().requires_grad_() for side, delta in deltas.items()}
        if from_clean and not step:
            gradients = clean_gradients()
        else:
            search_loss = added_terms(leaves, clean.detach())[0]
            gradients = torch.autograd.grad(search_loss, [*leaves.values()])
        moves = project(dict(zip(leaves, gradients, strict=True)), cfg.perturb_epsilon)
        if step:
            moves = project(
                {side: deltas[side] + moves[side] for side in moves}, cfg.perturb_epsilon
            )
        deltas = moves
    added_loss, added = added_terms(deltas, clean, cfg.perturb_cutoff)
    return terms["ce_loss"] + added_loss, terms | added


def reference_total_correlation(mean, variance, groups):
    count, size = mean.shape
    covariance = mean.T.cov() + variance.mean(0).diag()
    correlation = covariance / (covariance.diag()[:, None] * covariance.diag()).sqrt()
    apart = ~torch.eye(size, dtype=torch.bool)
    signal = mean.var(0) / covariance.diag()
    by_chance = torch.outer(signal, signal)[apart].sum() / (count - 1)
    shrinkage = (by_chance / correlation[apart].square().sum()).clamp(max=1)
    shrunk = torch.where(apart, (1 - shrinkage) * correlation, 1.0)
    slices = torch.arange(size).chunk(groups or size)
    return (sum(shrunk[rows][:, rows].logdet() for rows in slices) - shrunk.logdet()) / 2


def reference_penalty(model, sample, cfg):
    """A bottleneck's weighted penalties, from the padded states of stock modules."""
    net_input = sample["net_input"]
    memory = model.encoder(net_input["src_tokens"], src_lengths=net_input["src_lengths"])
    states = model.decoder.extract_features(net_input["prev_output_tokens"], memory)[0]
    latent = model.decoder.bottleneck.analyse(states[sample["target"].ne(PAD)])
    if model.decoder.bottleneck.kind == "vib":
        variance = latent.log_variance.exp()
        kl = kl_divergence(Normal(latent.mean, variance.sqrt()), Normal(0.0, 1.0))
        kl = kl.mean(0).clamp(min=cfg.vib_free_bits).sum()
        correlation = reference_total_correlation(latent.mean, variance, cfg.tc_groups)
        return len(variance) * (cfg.vib_beta * kl + cfg.tc_weight * correlation)
    printed = cfg.heads_penalty == "printed"
    heads = latent.heads if printed else F.normalize(latent.heads, dim=-1)
    distances = torch.stack([(a - b).square().sum(-1) for a, b in combinations(heads.unbind(1), 2)])
    penalty = distances.sum() if printed else (2 - distances).clamp(min=0).mean(0).sum()
    return cfg.heads_weight * penalty


def reference_query(loss, reference, source):
    """One of an attack's queries, through the stock model of this ReferenceLoss."""
    net_input, target = loss.decoder.net_input([loss._pieces(source)]), loss._target(reference)
    logits = loss.model(**net_input, prev_output_tokens=target.roll(1)[None])[0][0]
    return F.cross_entropy(logits, target, reduction="sum").item()
