"""Train, attack, defend and audit text classifiers."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from textward.errors import TextwardError

if TYPE_CHECKING:
    from textward.api import (
        attack,
        detector,
        export,
        from_callable,
        from_url,
        load,
        quality,
        read_attacks,
        substitutes,
        to_textattack,
        write_attacks,
    )
    from textward.commands.dispatch import run
    from textward.guard import Guard

__version__ = "0.3.0"
__all__ = [
    "Guard",
    "TextwardError",
    "attack",
    "detector",
    "export",
    "from_callable",
    "from_url",
    "load",
    "quality",
    "read_attacks",
    "run",
    "substitutes",
    "to_textattack",
    "write_attacks",
]


def __getattr__(name: str) -> Any:
    # Lazy, so that `textward --help` does not wait for torch.
    if name in __all__:
        home = {"run": "textward.commands.dispatch", "Guard": "textward.guard"}.get(name, "textward.api")
        return getattr(import_module(home), name)
    raise AttributeError(f"module 'textward' has no attribute {name!r}")
