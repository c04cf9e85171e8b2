"""What an attack is: a search for a goal, within a threat."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import ClassVar, Literal

from textward.attacks.goal import Goal
from textward.attacks.queries import Search, Target
from textward.attacks.results import AttackResult
from textward.data import Example, as_labels
from textward.errors import TextwardError
from textward.lexicons.neighbours import MOST, neighbours
from textward.models import Classifier, Precision
from textward.models.helpers import ENCODER, MASKED_LM
from textward.models.slots import JUDGE
from textward.settings import Count, Method, PositiveShare, Share
from textward.storage import Json
from textward.threats import Threat
from textward.threats.constraints import Constraint
from textward.threats.naturalness import MIN_NATURALNESS
from textward.threats.protection import Protect, Protected
from textward.threats.sources import MIN_COSINE, AnyText, Nearest, Source, SourceName, named_sources


@dataclass(frozen=True, kw_only=True)
class Attack(Method):
    """Makes a model misclassify a text by replacing words.

    A recipe writes `search`, and may write `own_sources`, `own_constraints` and `own_cap`.

    Args:
        max_rate: the most words to change, as a share of those that the model sees. None: no cap but the recipe's.
        target_score: if given, success also needs the true class's probability below it.
        target_class: if given, success needs this prediction.
        budget: the most queries for one text. None: no cap.
        precision: the arithmetic of the search. `auto` is bfloat16 where the device has it.
        candidates: sources to use in place of the recipe's.
        lexicon: word vectors or a table of neighbours, to use in place of WordNet or the counter-fitted vectors.
        constraints: `strict` adds to the recipe's own: the same word form, and swaps that people would likely accept.
        min_naturalness: under `strict`, the least chance of that. Lower it for more swaps, and worse ones.
        protect: words that must stay as they are, or a file of them.
        encoder, masked_lm, judge: Hugging Face names or folders of helper models, for the attacks that need them.
    """

    folders = ("textward.attacks", "textward.attacks.recipes")
    needs_gradients: ClassVar[bool] = False
    lazy: ClassVar[bool] = False  # whether the search asks for a word's candidates only when it needs them
    edits_spans: ClassVar[bool] = False  # whether it may also insert text, or rewrite any span

    max_rate: PositiveShare | None = 0.25
    target_score: PositiveShare | None = None
    target_class: int | str | None = None
    budget: Count | None = None
    precision: Precision = "auto"
    candidates: SourceName | Sequence[SourceName] | None = None
    lexicon: Path | None = None
    constraints: Literal["recipe", "strict"] = "recipe"
    min_naturalness: Share = MIN_NATURALNESS
    protect: Protect = ()
    encoder: str = ENCODER
    masked_lm: str = MASKED_LM
    judge: str = JUDGE

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.edits_spans and (self.candidates or self.constraints != "recipe"):
            raise TextwardError(
                f"The {self.name} attack does more than swap words, so it takes no candidates or constraints."
            )

    def search(self, target: Target) -> Search:
        raise NotImplementedError

    def own_sources(self) -> list[Source]:
        return named_sources(None, self.lexicon)

    def own_constraints(self) -> list[Constraint]:
        return []

    def own_cap(self, words: int) -> int:
        """The most words that the recipe changes, whatever `max_rate` allows."""
        return words

    def nearest(self, count: int = MOST, min_cosine: float = MIN_COSINE) -> Nearest:
        return Nearest(neighbours(self.lexicon), count, min_cosine)

    @cached_property
    def threat(self) -> Threat:
        sources = (
            named_sources(self.candidates, self.lexicon, self.masked_lm) if self.candidates else self.own_sources()
        )
        threat = Threat(
            tuple(sources), tuple(self.own_constraints()), self.max_rate, self.own_cap, Protected.of(self.protect)
        )
        return threat.strict(self.judge, self.min_naturalness) if self.constraints == "strict" else threat

    def word_threat(self) -> Threat:
        """The threat, for a use that needs to list its edits."""
        open_ended = any(isinstance(source, AnyText) for source in self.threat.sources)
        if open_ended or self.lexicon_name != self.threat.name:
            raise TextwardError(f"The edits of {self.name} cannot be listed. Choose one recipe that swaps words.")
        return self.threat

    @property
    def lexicon_name(self) -> str:
        return self.threat.name

    @property
    def threat_sentence(self) -> str:
        return self.threat.sentence

    def identity(self) -> Json:
        """The settings, and the contents of the lexicon that they lead to."""
        return self.describe() | {"lexicon": None, "lexicon_name": self.lexicon_name}

    def goal(self, model: Classifier, label: int) -> Goal:
        wanted = None if self.target_class is None else as_labels([self.target_class], model.labels, "target_class")[0]
        return Goal(model.decision, label, wanted, self.target_score)

    def stages(self, model: Classifier) -> Sequence["Attack"]:
        """The attacks to try on a text in turn, until one succeeds."""
        return [self]

    def run_alone(self, model: Classifier, examples: Mapping[int, Example], seed: int) -> Iterator[AttackResult]:
        """For an attack that the runner cannot drive: its results for the examples with these indices."""
        raise NotImplementedError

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
