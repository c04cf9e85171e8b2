"""What a search sees of a text, and what it may ask."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any

import numpy as np

from textward.text import Changes, Document, Swap, Swaps


@dataclass(frozen=True)
class Target:
    """One correctly classified text, as a search sees it."""

    words: Sequence[str]  # those that the model sees
    # By word index, in order, for each word that has any. For a `lazy` attack they are empty: it asks for `Offers`.
    candidates: dict[int, Sequence[str]]
    max_edits: int
    goal_score: float  # about where the score meets the goal
    unknown_token: str
    rng: Random
    document: Document  # its `edit` makes the changes that an attack with `edits_spans` may mix with swaps


@dataclass(frozen=True)
class Scores:
    """Asks how near the goal each variant of the text is, whatever the constraints. The reply is an `Answer`."""

    variants: Sequence[Changes]


@dataclass(frozen=True)
class Answer:
    scores: np.ndarray  # log-odds against the true class, or for the target class; higher is nearer the goal
    met: np.ndarray  # whether the goal is reached


@dataclass(frozen=True)
class Best:
    """Asks for the best variant that the constraints allow and that scores `above`: a `Choice`, or None.

    A variant's newest swap comes last. With `closest`, of several that reach the goal, the one nearest in meaning wins.
    """

    variants: Sequence[Changes]
    above: float = -np.inf
    closest: bool = False


@dataclass(frozen=True)
class Choice:
    place: int  # among the variants
    swaps: Any  # that variant
    score: float
    met: bool


@dataclass(frozen=True)
class Gains:
    """Asks for the gradient's estimate of what each option would add to the score of `swaps`: an array.

    With no options, the array has the gradient's size at each word.
    """

    swaps: Swaps
    options: Sequence[Swap] | None


@dataclass(frozen=True)
class Offers:
    """Asks for the candidates of word `index` in the text as `swaps` leave it: a list."""

    index: int
    swaps: Swaps = ()


@dataclass(frozen=True)
class Claim:
    """Offers a solution. The runner checks it in float32, and resumes the search only if it does not hold."""

    swaps: Changes


# A search that returns has failed.
Search = Generator[Scores | Best | Gains | Offers | Claim, Any, None]
