"""What an attack is: candidates, constraints, a search and a goal, within limits."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Literal

from textward.attacks.candidates import Nearest, Predicted, Source, Synonyms, Typos
from textward.attacks.constraints import Constraint, SameForm, Similar
from textward.attacks.goal import Goal, Watch
from textward.attacks.queries import Search, Target
from textward.attacks.results import AttackResult
from textward.data import as_labels
from textward.errors import TextwardError
from textward.lexicons.neighbours import MOST, neighbours
from textward.models import Classifier, Precision, View
from textward.models.helpers import ENCODER
from textward.settings import Count, Method, PositiveShare

SourceName = Literal["wordnet", "counterfitted", "typos", "masked_lm"]

STRICT_SIMILARITY = 0.9


def edit_budget(rate: float | None, words: int) -> int:
    """How many words may change: a share of them, rounded down but at least one."""
    return words if rate is None else max(1, int(rate * words + 1e-9))


@dataclass(frozen=True, kw_only=True)
class Attack(Method):
    """Makes a model misclassify a text by replacing words.

    A recipe writes `search`, and may write `own_sources`, `own_constraints` and `own_cap`.

    Args:
        max_rate: the most words to change, as a share of those that the model sees. None: no cap but the recipe's.
        target_score: if given, success also needs the true class's probability below it.
        target_class: if given, success needs this prediction.
        budget: the most queries for one text. None: no cap.
        precision: the arithmetic of the search. `auto` is bfloat16 on a CPU that has it.
        candidates: sources to use in place of the recipe's.
        lexicon: word vectors or a table of neighbours, to use in place of WordNet or the counter-fitted vectors.
        constraints: `strict` adds to the recipe's own: the same word form, and much the same meaning.
        encoder, masked_lm: Hugging Face names or folders of helper models, for the attacks that need them.
    """

    needs_gradients: ClassVar[bool] = False
    lazy: ClassVar[bool] = False  # whether the search asks for a word's candidates only when it needs them
    watch: ClassVar[Watch | None] = None  # `adaptive` gives an attack its own

    max_rate: PositiveShare | None = 0.25
    target_score: PositiveShare | None = None
    target_class: int | str | None = None
    budget: Count | None = None
    precision: Precision = "auto"
    candidates: SourceName | Sequence[SourceName] | None = None
    lexicon: Path | None = None
    constraints: Literal["recipe", "strict"] = "recipe"
    encoder: str = ENCODER
    masked_lm: str = "google-bert/bert-base-uncased"

    def search(self, target: Target) -> Search:
        raise NotImplementedError

    def own_sources(self) -> list[Source]:
        return [self.nearest() if self.lexicon else Synonyms()]

    def own_constraints(self) -> list[Constraint]:
        return []

    def own_cap(self, words: int) -> int:
        """The most words that the recipe changes, whatever `max_rate` allows."""
        return words

    def nearest(self, count: int = MOST, min_cosine: float = 0.5) -> Nearest:
        return Nearest(neighbours(self.lexicon), count, min_cosine)

    @cached_property
    def sources(self) -> list[Source]:
        names = [self.candidates] if isinstance(self.candidates, str) else self.candidates
        makers: dict[str, Any] = {"wordnet": Synonyms, "counterfitted": self.nearest, "typos": Typos}
        makers["masked_lm"] = lambda: Predicted(self.masked_lm)
        return [makers[name]() for name in names] if names else self.own_sources()

    @cached_property
    def all_constraints(self) -> list[Constraint]:
        if self.constraints == "strict":
            return [SameForm(), *self.own_constraints(), Similar(self.encoder, STRICT_SIMILARITY, "every")]
        return self.own_constraints()

    @property
    def lexicon_name(self) -> str:
        return " + ".join(source.name for source in self.sources)

    def identity(self) -> dict[str, Any]:
        """The settings, and the contents of the lexicon that they lead to."""
        return self.describe() | {"lexicon": None, "lexicon_name": self.lexicon_name}

    def covered(self, view: View) -> list[int]:
        """The indices of the words that may have candidates, as far as can be told at no cost."""
        return sorted(
            {index for source in self.sources for index, word in enumerate(view.words) if source.covers(word)}
        )

    def max_edits(self, words: int) -> int:
        return min(edit_budget(self.max_rate, words), self.own_cap(words))

    def goal(self, model: Classifier, label: int) -> Goal:
        wanted = None if self.target_class is None else as_labels([self.target_class], model.labels, "target_class")[0]
        return Goal(label, wanted, self.target_score)

    def stages(self, model: Classifier) -> Sequence["Attack"]:
        """The attacks to try on a text in turn, until one succeeds."""
        return [self]

    def run_alone(
        self, model: Classifier, rows: Sequence[tuple[int, str, int]], seed: int
    ) -> Iterator[AttackResult] | None:
        """For an attack that the runner cannot drive: its results for these indices, texts and labels."""
        return None

    @property
    def native(self) -> bool:
        """Whether the runner drives it."""
        return type(self).run_alone is Attack.run_alone

    def suits(self, model: Classifier) -> bool:
        return model.has_gradients or not self.needs_gradients

    def require_support(self, model: Classifier) -> None:
        if not self.suits(model):
            raise TextwardError(f"The {self.name} attack needs gradients, which a black box does not give. Use pwws.")
        self.goal(model, 0)
