"""Steers glibc's allocator, whose defaults slow training on a CPU by a third."""

import ctypes
import platform

_M_TRIM_THRESHOLD = -1
_M_MMAP_MAX = -4


def _call(function: str, *arguments: int) -> None:
    if platform.libc_ver()[0] == "glibc":
        getattr(ctypes.CDLL(None), function)(*arguments)


def keep_freed_memory() -> None:
    """By default large blocks go back to the kernel at once, and every step faults them in again."""
    _call("mallopt", _M_MMAP_MAX, 0)
    _call("mallopt", _M_TRIM_THRESHOLD, 1 << 30)


def release_freed_memory() -> None:
    """For between stages, which run on different threads and so cannot reuse what the last one kept."""
    _call("malloc_trim", 0)
