"""Progress bars, all in one style."""

import sys
from typing import Any

from tqdm.auto import tqdm


def refresh_seconds() -> float:
    """How often a bar redraws: seldom in a log file, where every redraw stays."""
    return 0.1 if sys.stderr.isatty() else 10.0


def progress_bar(title: str | None, total: int | None, done: int = 0) -> Any:
    """A bar that counts texts. Without a title it is hidden.

    It gives no time remaining: texts are taken in order of length, so an estimate from the first would be far out.
    """
    return tqdm(
        desc=title,
        total=total,
        initial=done,
        bar_format="{desc}: {n:,} texts [{elapsed}]"
        if total is None
        else "{l_bar}{bar}| {n_fmt}/{total_fmt} texts [{elapsed}]",
        disable=title is None,
        mininterval=refresh_seconds(),
    )
