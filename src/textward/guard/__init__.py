"""A model as it is deployed: disguises are repaired, all of a text is read, and a detector may flag it."""

from textward.guard.guard import Guard, Verdict

__all__ = ["Guard", "Verdict"]
