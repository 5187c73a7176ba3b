"""The number format of matrix products, over weights that may be wider."""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor


def widen(tensor: Tensor) -> Tensor:
    """Raise half precision to float32, for norms, softmaxes and sums."""
    return tensor.to(torch.promote_types(tensor.dtype, torch.float32))


def cpu_has_native_bfloat16() -> bool:
    # oneDNN's own check also says yes to AVX-512 chips on which it only emulates the format.
    if torch.backends.cpu.get_cpu_capability().startswith("AVX"):
        return bool(torch.cpu._is_avx512_bf16_supported())
    return torch.backends.mkldnn.is_available() and torch.ops.mkldnn._is_mkldnn_bf16_supported()


@dataclass(frozen=True)
class Precision:
    """Operands and results of products are rounded to `dtype`; sums run in float32 or wider.

    With `emulated`, the rounded operands are multiplied by float32 kernels. That is the same
    arithmetic, and PyTorch's own bfloat16 fallback is up to 60 times slower on such a processor.
    """

    dtype: torch.dtype
    emulated: bool = False

    @classmethod
    def choose(cls, mixed_precision: str, weight: Tensor) -> "Precision":
        """Resolve `--mixed-precision` for a model that has this weight."""
        device = weight.device.type
        if torch.is_autocast_enabled(device):  # fairseq's --amp
            return cls(torch.get_autocast_dtype(device))
        if mixed_precision == "off" or weight.dtype != torch.float32:
            return cls(weight.dtype)
        native_cpu = weight.is_cpu and cpu_has_native_bfloat16()
        if mixed_precision == "bf16" or native_cpu:
            return cls(torch.bfloat16, emulated=weight.is_cpu and not native_cpu)
        return cls(weight.dtype)

    def __str__(self) -> str:
        return str(self.dtype).removeprefix("torch.") + (" (emulated)" if self.emulated else "")

    def is_cpu_bfloat16(self, device: torch.device) -> bool:
        return device.type == "cpu" and self.dtype == torch.bfloat16 and not self.emulated

    def recurring(self, count: int, device: torch.device, least_step: int) -> int:
        """A size of at least `count` that other batches will have too.

        A CPU's bfloat16 kernels are generated for each shape, which takes longer than using them.
        """
        if not self.is_cpu_bfloat16(device):
            return count
        step = max(2 ** count.bit_length() // 32, least_step)  # 16 sizes to each doubling
        return -(-count // step) * step

    def operand(self, tensor: Tensor) -> Tensor:
        rounded = tensor.to(self.dtype)
        return rounded.float() if self.emulated else rounded

    def linear(self, x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
        """`weight` and `bias` come from `operand`, so that many calls share one conversion."""
        return F.linear(self.operand(x), weight, bias).to(self.dtype)
