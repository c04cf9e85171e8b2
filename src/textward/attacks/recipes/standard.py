"""The named protocol for comparing models."""

from dataclasses import dataclass
from typing import Literal

from textward.attacks.cascade import Cascade
from textward.errors import TextwardError

FREE = ("precision", "version")  # the settings that a version leaves open


@dataclass(frozen=True, kw_only=True)
class Standard(Cascade):
    """A cascade whose stages, lexicon, stop words and limits are frozen, after AutoAttack (Croce and Hein, ICML 2020).

    Version 1 is `guided`, `random` and `pwws`, with the embedded WordNet 3.0 and NLTK's stop words, on at most 25% of
    words. A change to any of those needs a new version.
    """

    version: Literal[1] = 1

    def __post_init__(self) -> None:
        super().__post_init__()
        for name, frozen in Cascade().settings().items():
            value = getattr(self, name)
            if name not in FREE and (tuple(value) if isinstance(value, list) else value) != frozen:
                raise TextwardError(
                    f"The standard attack fixes {name}, so that its figures compare. Use the attack cascade."
                )
