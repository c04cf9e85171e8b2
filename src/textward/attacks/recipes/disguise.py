"""Words written as people write them to get past a filter."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from typing import Annotated, get_args

from pydantic import Field

from textward.attacks.base import Attack
from textward.attacks.queries import Best, Claim, Scores, Search, Target
from textward.attacks.recipes.guided import Guided
from textward.attacks.ties import ranking
from textward.lexicons.disguises import Kind, spellings
from textward.models import Classifier
from textward.text import Changes, Document, Edit
from textward.threats.sources import Disguises, Source

Kinds = Annotated[Sequence[Kind], Field(min_length=1)]

_ALL_KINDS = get_args(Kind)


def disguises(document: Document, index: int, kind: Kind, rng: Random) -> list[Edit]:
    """The edits that give word `index` this kind of disguise, the heaviest first."""
    start, end = document.spans[index]
    word = document.words[index]
    if kind != "joined":
        return [document.edit(start, end, spelling) for spelling in spellings(word, kind, rng)]
    word_follows = document.text.startswith(" ", end) and document.text[end + 1 : end + 2].isalpha()
    return [document.edit(start, end + 1, word)] if word_follows else []


@dataclass(frozen=True, kw_only=True)
class Disguise(Attack):
    """Digits and symbols for letters, look-alike, invisible and full-width characters, accents, and odd spacing.

    Where the model has gradients, `guided` goes first. Then, in order of what deleting them does, words get their most
    harmful disguise.

    Args:
        kinds: the disguises to use.
    """

    lazy = True
    edits_spans = True

    kinds: Kinds = _ALL_KINDS

    def own_sources(self) -> list[Source]:
        return [Disguises(self.kinds)]

    def stages(self, model: Classifier) -> Sequence[Attack]:
        if not model.has_gradients:
            return [self]
        return [_GuidedDisguises(**self.settings()), self]

    def search(self, target: Target) -> Search:
        indices = list(target.candidates)
        answer = yield Scores([(), *(((index, ""),) for index in indices)])
        score = answer.scores[0]
        edits: Changes = ()
        for place in ranking(answer.scores[1:]) if indices else ():
            options = [
                edit for kind in self.kinds for edit in disguises(target.document, indices[place], kind, target.rng)
            ]
            choice = yield Best([(*edits, option) for option in options], score)
            if choice:
                edits = choice.swaps
                score = choice.score
                if choice.met:
                    yield Claim(edits)
                if len(edits) == target.max_edits:
                    return


@dataclass(frozen=True, kw_only=True)
class _GuidedDisguises(Guided):
    name = "guided"
    abstract = True  # it is no choice of its own

    kinds: Kinds

    def own_sources(self) -> list[Source]:
        return [Disguises(self.kinds)]
