"""Steers Python's collector and glibc's allocator, which otherwise slow start-up and CPU training by a third."""

import atexit
import ctypes
import gc
import platform
import sys
from importlib import import_module

_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4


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


def import_for_good(*modules: str) -> None:
    """Libraries make a million objects that last as long as the process, so the collector need never look at them."""
    if missing := [module for module in modules if module not in sys.modules]:
        gc.disable()
        for module in missing:
            import_module(module)
        gc.freeze()
        gc.enable()
        atexit.register(gc.freeze)  # nor at those that come later, once the process ends
