"""CheckList's invariance tests, as an attack."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec

from textward.attacks.base import Attack
from textward.attacks.queries import Search, Target
from textward.attacks.searches import greedy
from textward.errors import TextwardError
from textward.models.helpers import EntityTagger
from textward.text import Swaps
from textward.text.scanner import fold, is_word, match_case
from textward.threats.context import BLOCK, Asking, Context
from textward.threats.sources import Source

_EACH = 3  # replacements for a name, a place or a number
_CONFIDENT = 0.7

_NEGATED = "are could did do does had has have is might must need should was were would"
_CLITICS = {"'m": ("am", "i"), "'re": ("are", "you we they"), "'s": ("is", "he she it that there what who")}
_CLITICS |= {
    "'ll": ("will", "i you he she it we they"),
    "'ve": ("have", "i you we they"),
    "'d": ("would", "i you he she we they"),
}
_EXPANDED = {f"{verb}n't": f"{verb} not" for verb in _NEGATED.split()} | {"won't": "will not", "can't": "can not"}
_EXPANDED |= {host + end: f"{host} {verb}" for end, (verb, hosts) in _CLITICS.items() for host in hosts.split()}
_CONTRACTED = {long: short for short, long in _EXPANDED.items()}
_SMALL = "three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
# From three up, since `one` is seldom a count and `two` changes meaning.
_NUMBERS = {word: n for n, word in enumerate([*_SMALL.split(), "eighteen", "nineteen"], 3)}
_NUMBERS |= {word: 10 * n for n, word in enumerate(_TENS.split(), 2)}


@cache
def _names() -> dict[str, list[str]]:
    """Faker's lists, cut to single words."""
    from faker.providers.date_time import Provider as Places
    from faker.providers.person.en_US import Provider as People

    found = {"first": People.first_names, "last": People.last_names}
    found |= {"country": [c.name for c in Places.countries], "city": [c.capital for c in Places.countries]}
    return {kind: sorted(filter(is_word, set(names))) for kind, names in found.items()}


@dataclass
class _Invariants(Source):
    model: str

    def __post_init__(self) -> None:
        self.name = f"contractions, numbers, and names found by {self.model}"

    def covers(self, word: str) -> bool:
        return True

    def offer(self, context: Context, indices: Sequence[int], swaps: Swaps) -> Asking[list[Sequence[str]]]:
        blocks = [context.block(number) for number in range(max(indices, default=-1) // BLOCK + 1)]
        tagged = yield from context.ask(EntityTagger, self.model, blocks)
        tags = [tag for block in tagged for tag in block]
        kinds = [tag if confidence >= _CONFIDENT else "O" for tag, confidence in tags] + ["O"]
        return [self._at(context, index, kinds[index], kinds[index + 1]) for index in indices]

    def _at(self, context: Context, index: int, kind: str, next_kind: str) -> list[str]:
        word = context.document.words[index]
        key = fold(word)
        pool = []
        if not word.isalpha():  # a possessive would lose its ending
            kind = "O"
        if kind.endswith("PER"):
            pool = _names()["first" if kind == "B-PER" else "last"]
        elif kind == "B-LOC" and next_kind != "I-LOC":
            pool = _names()["country" if key.title() in _names()["country"] else "city"]
        elif key in _NUMBERS:
            pool = [other for other, value in _NUMBERS.items() if value <= 2 * _NUMBERS[key]]
        found = [new for new in map(fold, context.rng.sample(pool, min(_EACH, len(pool)))) if new != key]
        found += filter(None, [_EXPANDED.get(key), self._contraction(context, index)])
        found = [match_case(new, word) for new in found]
        if index and self._contraction(context, index - 1):  # which takes this word in
            found.append("")
        return found

    def _contraction(self, context: Context, index: int) -> str | None:
        """Of this word and the next, if the model sees both and more words follow."""
        document = context.document
        if index + 1 >= context.visible or not document.text.startswith(" ", document.spans[index + 1][1]):
            return None
        return _CONTRACTED.get(fold(document.text[document.spans[index][0] : document.spans[index + 1][1]]))


@dataclass(frozen=True, kw_only=True)
class CheckList(Attack):
    """After Ribeiro et al., ACL 2020.

    Greedily makes changes that should not matter: contracting and expanding, and other names, places and numbers.
    A contraction counts as two words changed. Numbers in digits, and places of several words, are left alone.
    """

    entity_model: str = "dslim/bert-base-NER"

    def own_sources(self) -> list[Source]:
        if find_spec("faker") is None:
            raise TextwardError('checklist needs Faker. In the textward folder, run: pip install ".[checklist]"')
        return [_Invariants(self.entity_model)]

    def search(self, target: Target) -> Search:
        moves: list[Swaps] = []
        for index, words in target.candidates.items():
            for word in filter(None, words):
                if _EXPANDED.get(fold(word)) != fold(" ".join(target.words[index : index + 2])):
                    moves.append(((index, word),))
                elif "" in target.candidates.get(index + 1, ()):
                    moves.append(((index, word), (index + 1, "")))
        return greedy(target, moves)
