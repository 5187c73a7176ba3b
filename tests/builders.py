"""Small models, criterions and batches, built from command-line flags as fairseq builds them."""

from functools import cache

import torch
from fairseq import options
from fairseq.data import Dictionary, LanguagePairDataset
from fairseq.models import ARCH_MODEL_REGISTRY
from fairseq.tasks.translation import TranslationConfig, TranslationTask

import vat_nmt_plugin

vat_nmt_plugin.register()

from vat_nmt_plugin.criterions.adversarial import VatCriterion  # noqa: E402
from vat_nmt_plugin.criterions.config import VatConfig  # noqa: E402
from vat_nmt_plugin.objectives.perturbation import Sphere  # noqa: E402

SMALL = "--encoder-layers 2 --decoder-layers 2 --encoder-embed-dim 16 --decoder-embed-dim 16 "
TRANSFORMER = SMALL + (
    "--encoder-ffn-embed-dim 24 --decoder-ffn-embed-dim 24 "
    "--encoder-attention-heads 2 --decoder-attention-heads 2 --dropout 0 "
)
LSTM = SMALL + "--encoder-hidden-size 12 --decoder-hidden-size 20 --decoder-out-embed-dim 16 "
PRE_NORM = "--encoder-normalize-before --decoder-normalize-before "
MODELS = {
    "robust-shared": f"--arch robust_transformer {TRANSFORMER}{PRE_NORM}--share-all-embeddings",
    "robust-separate": f"--arch robust_transformer {TRANSFORMER}",
    "stock-shared": f"--arch transformer {TRANSFORMER}--share-all-embeddings",
    "unpacked": f"--arch robust_transformer {TRANSFORMER}{PRE_NORM}--packed-forward off",
    "lstm-shared": f"--arch lstm {LSTM}--dropout 0 --share-all-embeddings",
    "lstm-separate": f"--arch lstm {LSTM}--dropout 0 --encoder-bidirectional",
}
METHODS = {
    "advt": {"advt_weight": 0.7, "vat_weight": 0.0},
    "vat": {"vat_weight": 1.3},
    "vat-advt": {"advt_weight": 0.7, "vat_weight": 1.3},
    "symmetric": {"vat_weight": 1.3, "vat_kl": "symmetric"},
}
SYMMETRIC = {"advt_weight": 1.0, "vat_weight": 3.0, "vat_kl": "symmetric"}
REGULARISERS = {
    "rdrop": SYMMETRIC | {"perturb_epsilon": 0.0},
    "simcut": {
        "vat_weight": 3.0,
        "vat_kl": "coupled",
        "perturb_epsilon": 0.0,
        "perturb_cutoff": 0.3,
    },
    "word-dropout": {"vat_weight": 0.0, "word_dropout": 0.3},
    "random": {"perturb_direction": "random"},
    "one-backward": {"perturb_direction": "gradient", "advt_weight": 0.7},
    "gradient-symmetric": SYMMETRIC | {"perturb_direction": "gradient"},
    "all": SYMMETRIC | {"perturb_cutoff": 0.2, "word_dropout": 0.1, "perturb_steps": 2},
}

# A model's flags and the criterion's, for each branch of the tuned path.
TUNED_CASES = {name: ("", flags) for name, flags in (METHODS | REGULARISERS).items()} | {
    "sentence": ("", {"perturb_norm": "sentence", "report_accuracy": True}),
    "vib": ("--bottleneck vib", {"vib_beta": 0.1, "tc_weight": 0.1}),
    "heads": ("--bottleneck heads", {"heads_weight": 0.1}),
}


@cache
def task():
    dictionary = Dictionary()
    for index in range(40):
        dictionary.add_symbol(f"w{index}")
    return TranslationTask(TranslationConfig(), dictionary, dictionary)


@cache
def parse(flags):
    return options.parse_args_and_arch(options.get_training_parser(), ["data", *flags.split()])


def build_model(flags, dtype=torch.float64):
    args = parse(flags)
    torch.manual_seed(1)
    model = ARCH_MODEL_REGISTRY[args.arch].build_model(args, task())
    for name, parameter in model.named_parameters():
        # Biases, gains and bottlenecks start at values that would hide mistakes.
        if parameter.dim() == 1 or "bottleneck" in name:
            parameter.data += 0.1 * torch.randn_like(parameter)
        elif "lstm" in args.arch and "embed" not in name:
            parameter.data *= 5
    return model.to(dtype).train()


def build_criterion(kind=VatCriterion, **flags):
    inherited = {"sentence_avg": False, "fp16": False, "amp": False, "tpu": False}
    inherited |= {"ddp_backend": "pytorch_ddp", "max_update": 100}
    inherited |= {"cpu": True, "fp16_no_flatten_grads": False}
    defaults = {"label_smoothing": 0.1, "perturb_epsilon": 0.1}
    return kind(VatConfig(**inherited | defaults | flags), task())


def build_batch(lengths=((7, 3), (5, 8), (2, 5), (1, 1)), left_pad_source=True, seed=2):
    generator = torch.Generator().manual_seed(seed)
    dictionary = task().target_dictionary

    def sentence(length):
        words = torch.randint(4, len(dictionary), (length - 1,), generator=generator)
        return torch.cat([words, torch.tensor([dictionary.eos()])])

    sides = [[sentence(pair[side]) for pair in lengths] for side in (0, 1)]
    sizes = [[len(tokens) for tokens in side] for side in sides]
    dataset = LanguagePairDataset(
        sides[0], sizes[0], dictionary, sides[1], sizes[1], dictionary, left_pad_source
    )
    return dataset.collater([dataset[index] for index in range(len(lengths))])


def noised_batch():
    """As the noising task makes it: one source is longer, one differs, and two are unchanged."""
    batch = build_batch()
    original = batch["net_input"]["src_tokens"].clone()
    original[0, :3], original[2, -2] = task().source_dictionary.pad(), 9
    return batch | {"original_source": original[:, 2:]}


def fixed_draws(count, device="cpu"):
    return torch.empty(count).uniform_(generator=torch.Generator().manual_seed(count)).to(device)


def fixed_rows(count, width):
    generator = torch.Generator().manual_seed(count)
    return torch.randn(count, width, generator=generator, dtype=torch.float64)


def fixed_noise(real, width):
    """The reference's twin of `fix_probe`."""
    noise = torch.zeros(*real.shape, width, dtype=torch.float64)
    noise[real] = fixed_rows(int(real.sum()), width)
    return noise


def fix_probe(monkeypatch):
    def random(sphere, epsilon):
        return sphere.project(fixed_rows(*sphere.embeddings.shape).to(sphere.scale.device), epsilon)

    monkeypatch.setattr(Sphere, "random", random)
    monkeypatch.setattr(torch, "rand", fixed_draws)


def gradients(model, loss):
    """All parameter gradients as one vector."""
    model.zero_grad()
    loss.backward()
    return torch.cat([parameter.grad.flatten() for parameter in model.parameters()])
