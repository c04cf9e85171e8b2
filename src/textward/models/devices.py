"""The devices that networks run on, and their arithmetic."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from typing import Any

import numpy as np
import torch
from torch.nn.attention import SDPBackend, sdpa_kernel

from textward.errors import TextwardError


def require_supported(device: str) -> None:
    if device.partition(":")[0] not in ("cpu", "cuda"):
        raise TextwardError(f"textward runs on cpu and cuda, and needs operations that '{device}' may lack. Use cpu.")


def resolve_device(name: str = "auto") -> str:
    """`auto` is a CUDA GPU if there is one."""
    if name == "auto":
        return "cuda" if torch.cuda.is_available() else "cpu"
    require_supported(str(name))
    return name


def sent(values: np.ndarray | torch.Tensor, device: torch.device) -> torch.Tensor:
    """A copy on `device`, for which the host does not wait."""
    tensor = torch.from_numpy(values) if isinstance(values, np.ndarray) else values
    return tensor.to(device, non_blocking=True)


def fetched(parts: Sequence[torch.Tensor]) -> list[torch.Tensor]:
    """The tensors on the host, by one copy, since each makes the host wait for the device."""
    joined = torch.cat([part.flatten() for part in parts]).cpu()
    pieces = joined.split([part.numel() for part in parts])
    return [piece.view(part.shape) for piece, part in zip(pieces, parts, strict=True)]


def has_bfloat16(device: torch.device) -> bool:
    return torch.cuda.is_bf16_supported(including_emulation=False) if device.type == "cuda" else cpu_has_bfloat16()


def cpu_has_bfloat16() -> bool:
    """Whether the CPU multiplies bfloat16 in hardware; emulated, it is slower than float32."""
    return torch.backends.mkldnn.is_available() and torch.cpu._is_avx512_bf16_supported()


def attention_for_any_shape(device: torch.device) -> AbstractContextManager[Any]:
    """Leaves out cuDNN's attention, which compiles a kernel for each new shape. Few batches of texts share one."""
    if device.type != "cuda":
        return nullcontext()
    return sdpa_kernel([SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH])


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
        operations = [backends.mkldnn.matmul, backends.mkldnn.conv, backends.mkldnn.rnn]
        if device.type == "cuda":
            operations += [backends.cuda.matmul, backends.cudnn.conv, backends.cudnn.rnn]
        for operation in operations:
            if operation.fp32_precision not in ("none", "ieee"):
                stack.callback(_restore, operation, operation.fp32_precision)
                operation.fp32_precision = "ieee"
        yield
