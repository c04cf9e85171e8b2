"""The devices that networks run on, and their arithmetic."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import torch

from textward.errors import TextwardError


def require_supported(device: str) -> None:
    if device.partition(":")[0] not in ("cpu", "cuda"):
        raise TextwardError(f"textward runs on cpu and cuda, and needs operations that '{device}' may lack. Use cpu.")


def cpu_has_bfloat16() -> bool:
    """Whether the CPU multiplies bfloat16 in hardware; emulated, it is slower than float32."""
    return torch.backends.mkldnn.is_available() and torch.cpu._is_avx512_bf16_supported()


def _restore(operation: Any, precision: str) -> None:
    """If the precision came from a wider setting, follow that again."""
    operation.fp32_precision = "none"
    if operation.fp32_precision != precision:
        operation.fp32_precision = precision


@contextmanager
def full_float32(device: torch.device) -> Iterator[None]:
    """A block in which float32 is not cut to TF32 or bfloat16, whatever the program has allowed elsewhere."""
    backends: Any = torch.backends
    with ExitStack() as stack:
        if hasattr(backends, "fp32_precision"):  # from torch 2.9, which refuses to read the older settings beside it
            operations = [backends.mkldnn.matmul, backends.mkldnn.conv, backends.mkldnn.rnn]
            if device.type == "cuda":
                operations += [backends.cuda.matmul, backends.cudnn.conv, backends.cudnn.rnn]
            for operation in operations:
                if operation.fp32_precision not in ("none", "ieee"):
                    stack.callback(_restore, operation, operation.fp32_precision)
                    operation.fp32_precision = "ieee"
        else:
            stack.callback(torch.set_float32_matmul_precision, torch.get_float32_matmul_precision())
            stack.callback(setattr, backends.cudnn, "allow_tf32", backends.cudnn.allow_tf32)
            torch.set_float32_matmul_precision("highest")
            backends.cudnn.allow_tf32 = False
        yield
