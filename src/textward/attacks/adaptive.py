"""Attacks that know about a detector."""

from dataclasses import replace

from textward.attacks.base import Attack
from textward.attacks.cascade import Cascade
from textward.attacks.goal import Watch
from textward.errors import TextwardError

MAX_RATE = 0.2


def adaptive(attack: Attack, watch: Watch) -> Attack:
    """`attack`, made to stay under a threshold and to change at most 20% of words (TextDefense, section 6.1)."""
    if not attack.native:
        raise TextwardError(f"The {attack.name} attack cannot be made adaptive. Use a native recipe.")
    if isinstance(attack, Cascade):  # `standard` is frozen, and this is no longer it
        attack = Cascade(**{name: value for name, value in attack.settings().items() if name != "version"})
    aware = replace(attack, max_rate=min(attack.max_rate or 1, MAX_RATE))
    object.__setattr__(aware, "watch", watch)
    return aware
