"""Plain training."""

from textward.defenses.base import Defense


class NoDefense(Defense):
    """The RAT paper's NT."""

    name = "none"
