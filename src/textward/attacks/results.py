"""What an attack did to one text."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from textward.text import Edit


class Outcome(StrEnum):
    SUCCESS = "success"
    FAILURE = "failure"
    MISCLASSIFIED = "misclassified"  # wrong before any edit
    OUT_OF_BUDGET = "out_of_budget"
    UNATTACKABLE = "unattackable"  # no word that the model sees has a candidate, or the text is of the target class
    ERROR = "error"


@dataclass(frozen=True)
class AttackResult:
    """`text` is the adversarial text after a success, and otherwise the original, with no edits."""

    index: int  # in the input
    outcome: Outcome
    original: str
    text: str
    edits: tuple[Edit, ...]
    label: int
    prediction: int  # for `text`
    label_probability: float  # for `text`
    words: int  # that the model sees
    queries: int
    error: str | None = None
    original_probability: float | None = None  # of the label, for `original`
    stage: str | None = None  # of a cascade: the attack that succeeded
    target_class: int | None = None  # the prediction that the attack aimed for
    covered_words: int | None = None  # of `words`, how many the attack's lexicon covers. None: not known.

    @property
    def succeeded(self) -> bool:
        return self.outcome is Outcome.SUCCESS

    @property
    def counts(self) -> bool:
        """A text that is already of the target class was never at risk, so no figure counts it."""
        return self.label != self.target_class

    @property
    def survived(self) -> bool:
        """Whether the text counts as correct under attack. An unfinished search proves nothing."""
        return self.outcome in (Outcome.FAILURE, Outcome.UNATTACKABLE)

    @property
    def rate(self) -> float:
        """The share of words changed."""
        return len(self.edits) / max(1, self.words)


Results = Sequence[AttackResult]
