"""Checks the tuned path on a GPU against the CPU, then times it. Needs no corpus."""

import argparse
import logging
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pytest
import torch
from fairseq.data import Dictionary
from fairseq.data.indexed_dataset import make_builder
from fairseq.utils import apply_to_sample

from tests import builders
from vat_nmt_plugin.storage.files import write_json

from .report import machine, print_table
from .updates import OURS, SIZES, STOCK, measure, size_flags

TUNED = "--packed-forward on --mixed-precision bf16 --fuse-on-gpu"
VOCABULARIES = {"tiny": 8_000, "iwslt": 10_000, "base": 37_000}
TOLERANCES = {"off": 1e-3, "bf16": 0.1}  # of a gradient's norm


def gradient(case: str, device: str, precision: str, packed: str) -> torch.Tensor:
    model_flags, flags = builders.TUNED_CASES[case]
    model_flags += f" {builders.MODELS['robust-shared']} --packed-forward {packed}"
    model = builders.build_model(model_flags, torch.float32).to(device)
    if bottleneck := getattr(model.decoder, "bottleneck", None):
        bottleneck.eval()  # its noise would differ between the devices
    flags = {"clean_source": "original", "perturb_probe": 0.05, "perturb_epsilon": 0.01} | flags
    criterion = builders.build_criterion(mixed_precision=precision, **flags)
    criterion.count_on_host(batch := builders.noised_batch())
    batch = apply_to_sample(lambda tensor: tensor.to(device), batch)
    with pytest.MonkeyPatch.context() as patch:
        builders.fix_probe(patch)
        found = builders.gradients(model, criterion(model, batch)[0]).cpu()
    if device == "cuda" and packed == "on":
        torch.cuda.set_sync_debug_mode("error")  # raises if the host waits for the GPU
        try:
            criterion(model, batch)[0].backward()
        finally:
            torch.cuda.set_sync_debug_mode("default")
    return found


def adam_steps(device: str, fused: bool) -> torch.Tensor:
    weight = torch.linspace(-1, 1, 1000, device=device, requires_grad=True)
    optimizer = torch.optim.AdamW([weight], lr=0.01, fused=fused)
    for _ in range(5):
        weight.grad = weight.detach().sin()
        optimizer.step()
    return weight.detach().cpu()


def checks(device: str) -> Iterator[tuple[str, float, float]]:
    """What was compared with the CPU in float32, the relative error, and its limit."""

    def error(found: torch.Tensor, expected: torch.Tensor) -> float:
        return float((found - expected).norm() / expected.norm())

    for case in builders.TUNED_CASES:
        expected = gradient(case, "cpu", "off", "off")
        for precision, packed in (("off", "off"), ("off", "on"), ("bf16", "on")):
            name = f"{case}, --mixed-precision {precision} --packed-forward {packed}"
            found = gradient(case, device, precision, packed)
            yield name, error(found, expected), TOLERANCES[precision]
    yield "--fuse-on-gpu", error(adam_steps(device, True), adam_steps("cpu", False)), 1e-5


def random_corpus(folder: Path, vocabulary: int, pairs: int) -> Path:
    """Speed depends on lengths and sizes alone. These sentences have 28 subwords on average."""
    rng, dictionary = np.random.default_rng(1), Dictionary()
    for index in range(len(dictionary), vocabulary):
        dictionary.add_symbol(f"w{index}")
    typical = rng.gamma(3, 9, pairs)
    folder.mkdir()
    for lang in ("de", "en"):
        dictionary.save(str(folder / f"dict.{lang}.txt"))
        builder = make_builder(str(folder / f"train.de-en.{lang}.bin"), "mmap", vocabulary)
        for length in (typical * rng.uniform(0.8, 1.2, pairs)).clip(1, 200).astype(int):
            words = (4 + rng.zipf(1.2, length) % (vocabulary - 4)).tolist()
            builder.add_item(torch.tensor([*words, dictionary.eos()]))
        builder.finalize(str(folder / f"train.de-en.{lang}.idx"))
    return folder


def methods(device: str) -> dict[str, str]:
    half, tuned = ("--fp16 --fp16-init-scale 1", TUNED) if device == "cuda" else ("--cpu", "--cpu")
    return {
        "stock plain": f"{STOCK} --criterion label_smoothed_cross_entropy {half}",
        "textbook VAT": f"{STOCK} --criterion reference_vat {half}",
        "our VAT": f"{OURS} {tuned}",
        "our robust": f"{OURS} --criterion robust_label_smoothed_cross_entropy {tuned}",
        "our plain": f"{OURS} --vat-weight 0 {tuned}",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=("cuda", "cpu"), default="cuda", help="cpu: float32")
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=["iwslt", "base"])
    parser.add_argument("--methods", nargs="+", choices=methods("cpu"), default=[*methods("cpu")])
    parser.add_argument("--max-tokens", type=int, default=4096)
    parser.add_argument("--updates", type=int, default=30, help="timed updates per measurement")
    parser.add_argument("--count-flops", action="store_true", help="of matrix products")
    parser.add_argument("--out", type=Path, default=Path("work/gpu.json"))
    args = parser.parse_args()
    logging.disable(logging.INFO)
    if args.device == "cuda" and not torch.cuda.is_available():
        sys.exit("PyTorch finds no GPU; `--device cpu` tries the script without one")

    compared = list(checks(args.device))
    failed = [name for name, error, limit in compared if not error <= limit]
    print_table(["Check", "Relative error", "Limit"], ((n, f"{e:.1e}", x) for n, e, x in compared))
    results: dict[str, dict[str, dict[str, float]]] = {size: {} for size in args.sizes}
    # Each new shape costs a GPU some set-up, the first time.
    options = {"repeats": 2 if args.device == "cuda" else 1, "count_flops": args.count_flops}
    with tempfile.TemporaryDirectory() as scratch:
        for size, found in results.items():
            data = random_corpus(Path(scratch) / size, VOCABULARIES[size], 20_000)
            for name in args.methods:
                flags = f"{size_flags(size)} --max-tokens {args.max_tokens}"
                flags += f" {methods(args.device)[name]}"
                found[name] = measure(data, flags, args.updates, **options)
    device = torch.cuda.get_device_name() if args.device == "cuda" else "cpu"
    settings = {"device": device, "max_tokens": args.max_tokens, "updates": args.updates}
    write_json(args.out, {"machine": machine(), **settings, "failed": failed, "results": results})

    print(f"{device}: " + ("theirs in float16, ours in bfloat16" if device != "cpu" else "float32"))
    peers = [name for name in args.methods if not name.startswith("our")]
    speed = "tokens_per_second"
    print_table(
        ["Size", "Method", "Target tokens/s", "Peak MiB", *(f"/ {peer}" for peer in peers)],
        (
            [size, name, f"{row[speed]:,.0f}", f"{row['peak_mib']:,}"]
            + [f"{row[speed] / found[peer][speed]:.2f}" for peer in peers]
            for size, found in results.items()
            for name, row in found.items()
        ),
    )
    if failed:
        sys.exit(f"FAILED, so leave the tuned path off on this device: {'; '.join(failed)}")
    print(f"All checks passed. To train on the tuned path, add: {TUNED}")


if __name__ == "__main__":
    main()
