"""How a command sets up its process's memory."""

import atexit
import gc
import sys
from importlib import import_module

from textward.runs.allocator import keep_freed_memory

__all__ = ["import_for_good", "keep_freed_memory"]


def _before_exit() -> None:
    """Skip the last collection too, unless Triton is loaded: it would then print a page about leaked objects."""
    if "triton" in sys.modules:
        gc.unfreeze()
    else:
        gc.freeze()


def import_for_good(*modules: str) -> None:
    """Libraries make a million objects that last as long as the process, so the collector need never look at them."""
    if missing := [module for module in modules if module not in sys.modules]:
        gc.disable()
        for module in missing:
            import_module(module)
        gc.freeze()
        gc.enable()
        atexit.register(_before_exit)
