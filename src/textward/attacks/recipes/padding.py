"""Harmless text, added until a filter no longer sees the rest."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import cycle

from textward.attacks.base import Attack
from textward.attacks.queries import Best, Claim, Scores, Search, Target
from textward.attacks.ties import ranking
from textward.models import Classifier
from textward.settings import Count
from textward.text import Edit
from textward.threats import Threat
from textward.threats.sources import AnyText, Source

HARMLESS = (
    "Thank you very much for your help with this.",
    "I hope that you are having a lovely week.",
    "The meeting has been moved to Thursday afternoon.",
    "Please see the discussion above for more details.",
    "The river rises in the hills and flows south to the sea.",
    "We planted tomatoes and beans in the garden this spring.",
    "I have added two sources to the second section of the article.",
    "The library opens at nine and closes at five.",
    "It was a pleasure to work together, and I learned a great deal.",
    "Light rain is expected in the evening, with a gentle wind.",
    "The second edition was published a few years later.",
    "Let me know if there is anything else that I can do.",
    "The train to the coast leaves from the third platform.",
    "This recipe needs flour, butter, sugar and three eggs.",
    "Welcome, and best wishes to your family.",
    "The table lists the population of each district.",
)


def _filler(sentences: list[str], words: int) -> str:
    """The sentences in turn, until there are that many words."""
    chosen = []
    for sentence in cycle(sentences):
        if words <= 0:
            break
        chosen.append(sentence)
        words -= len(sentence.split())
    return " ".join(chosen)


@dataclass(frozen=True, kw_only=True)
class Padding(Attack):
    """Puts harmless sentences before, after or around a text, to dilute it or push it out of the model's window.

    The sentences that help most come first, and their amount doubles until the model is fooled. No word of the text
    changes, so `max_rate` does not apply. Only for a filter is the padded text sure to keep its label.

    Args:
        max_words: the most words to add on one side.
        filters_only: leave out a model that is no filter, as the default evaluation does.
    """

    lazy = True
    edits_spans = True

    max_words: Count = 640
    filters_only: bool = False

    def own_sources(self) -> list[Source]:
        return [AnyText("harmless text", "add harmless sentences before and after the text")]

    @cached_property
    def threat(self) -> Threat:
        return replace(super().threat, max_rate=None, cap=lambda words: 2)

    def suits(self, model: Classifier) -> bool:
        return model.filter is not None or not self.filters_only

    def search(self, target: Target) -> Search:
        end = len(target.document.text)

        def before(text: str) -> Edit:
            return target.document.edit(0, 0, f"{text} ")

        def after(text: str) -> Edit:
            return target.document.edit(end, end, f" {text}")

        answer = yield Scores([(before(sentence),) for sentence in HARMLESS])
        sentences = [HARMLESS[place] for place in ranking(answer.scores)]
        words = 1
        while True:
            filler = _filler(sentences, words)
            choice = yield Best([(before(filler),), (after(filler),), (before(filler), after(filler))])
            if choice and choice.met:
                yield Claim(choice.swaps)
            if words == self.max_words:
                return
            words = min(self.max_words, max(20, 2 * words))
