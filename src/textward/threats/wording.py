"""The rules of strict swaps that need no model: grammatical form, negations, numbers, names and opposites."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from textward.lexicons import wordnet
from textward.lexicons.inflection import form_in_place, inflected
from textward.text import Swaps
from textward.text.scanner import fold, match_case
from textward.threats.constraints import Constraint
from textward.threats.context import Asking, Context
from textward.threats.sources import Source, is_stop_word

_NEGATIONS = (
    "no not never none nobody nothing nowhere neither nor cannot without hardly barely scarcely rarely seldom "
    "n't lack lacks lacked lacking less least"
)
_NUMBERS = (
    "zero one two three four five six seven eight nine ten eleven twelve dozen dozens hundred hundreds thousand "
    "thousands million millions billion billions half quarter once twice double triple "
    "first second third fourth fifth sixth seventh eighth ninth tenth"
)
_FACTS = frozenset(f"{_NEGATIONS} {_NUMBERS}".split())
_SOUNDS_LIKE_A_VOWEL = ("a", "e", "i", "o", "u", "hones", "hono", "hour", "heir")
_SOUNDS_LIKE_A_CONSONANT = ("eu", "one", "uniq", "unif", "unit", "univ", "unio", "unan", "use", "usu", "uti")


def _takes_an(word: str) -> bool:
    return word.startswith(_SOUNDS_LIKE_A_VOWEL) and not word.startswith(_SOUNDS_LIKE_A_CONSONANT)


def _in_form(word: str, tag: str | None, old: str) -> str | None:
    new = inflected(word, tag) if tag else None
    return match_case(new, old) if new and new != fold(old) else None


def is_linked(old: str, new: str) -> bool:
    """Whether they are synonyms, or have one in common."""
    return not set(wordnet().synonyms(old)).isdisjoint([*wordnet().lemmas(new), *wordnet().synonyms(new)])


@dataclass
class Inflected(Source):
    """Another source's words, each in the form of the word that it replaces. Names and function words get none.

    A language model offers opposites as readily as synonyms, so WordNet must link its words to the old one.
    """

    inner: Source

    def __post_init__(self) -> None:
        self.name = self.inner.name
        self.change = self.inner.change

    def covers(self, word: str) -> bool:
        return self.inner.covers(word) and fold(word) not in _FACTS

    def most(self, word: str) -> int:
        return self.inner.most(word)

    def offer(self, context: Context, indices: Sequence[int], swaps: Swaps) -> Asking[list[Sequence[str]]]:
        words = context.document.words
        tags = {index: form_in_place(words, index) for index in indices}
        open_to_change = [index for index in indices if tags[index]]
        offers = yield from self.inner.offer(context, open_to_change, swaps)
        found: dict[int, Sequence[str]] = {}
        for index, offered in zip(open_to_change, offers, strict=True):
            related = (word for word in offered if not self.inner.guesses or is_linked(words[index], word))
            forms = (_in_form(word, tags[index], words[index]) for word in related)
            found[index] = list(dict.fromkeys(filter(None, forms)))
        return [found.get(index, ()) for index in indices]


@lru_cache(maxsize=1 << 14)
def _opposites(word: str) -> frozenset[str]:
    """WordNet opposes only one word of each sense, as `good` to `bad`, so their synonyms count too."""
    alike = {*wordnet().lemmas(word), *wordnet().synonyms(word)}
    direct = {other for lemma in alike for other in wordnet().antonyms(lemma)}
    return frozenset({*direct, *(other for lemma in direct for other in wordnet().synonyms(lemma))} - alike)


@dataclass(frozen=True)
class SameFacts(Constraint):
    """No negation, number or function word comes in, nor an opposite, and `a` and `an` agree."""

    def fits(self, words: Sequence[str], index: int, new: str) -> bool:
        old = fold(words[index])
        new = fold(new)
        article = fold(words[index - 1]) if index else ""
        if article in ("a", "an") and _takes_an(new) != (article == "an"):
            return False
        if new in _FACTS or is_stop_word(new):
            return False
        return _opposites(old).isdisjoint(wordnet().lemmas(new))


def is_sound(words: Sequence[str], index: int, new: str) -> bool:
    """Whether a swap from anywhere keeps all these rules."""
    old = words[index]
    in_form = fold(_in_form(new, form_in_place(words, index), old) or "") == fold(new)
    return in_form and fold(old) not in _FACTS and is_linked(old, new) and SameFacts().fits(words, index, new)
