"""Where an attack's candidate words come from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from random import Random
from typing import Literal

from textward.lexicons import WordNet, disguises, typos, wordnet
from textward.lexicons.neighbours import MOST, Neighbours, neighbours
from textward.models.helpers import MASKED_LM, MaskedLM
from textward.text import Swaps
from textward.text.scanner import fold, match_case
from textward.threats.context import BLOCK, Asking, Context

SourceName = Literal["wordnet", "counterfitted", "typos", "masked_lm"]

MIN_COSINE = 0.5  # of a neighbour, unless a method has its own


def is_stop_word(word: str) -> bool:
    return fold(word) in wordnet().stop_words


class Source:
    """A subclass writes `words`, or `offer` if it needs the context."""

    name: str  # as results give it
    change = "replace words"  # what it lets an attacker do
    guesses = False  # whether it offers any word that fits the place, whatever that means

    def covers(self, word: str) -> bool:
        """Whether `word` may have candidates, as far as can be told at no cost."""
        return not is_stop_word(word)

    def words(self, word: str, rng: Random) -> Sequence[str]:
        raise NotImplementedError

    def most(self, word: str) -> int:
        """About how many candidates `word` has, without asking any model."""
        needs_context = type(self).words is Source.words
        return 1 if needs_context else len(self.words(word, Random(0)))

    def offer(self, context: Context, indices: Sequence[int], swaps: Swaps) -> Asking[list[Sequence[str]]]:
        """The candidates for each of these words, as `swaps` leave them."""
        yield from ()
        changed = dict(swaps)
        words = context.document.words
        return [self.words(changed.get(index, words[index]), context.rng) for index in indices]


class Synonyms(Source):
    name = WordNet.name
    change = "swap words for WordNet's synonyms"

    def covers(self, word: str) -> bool:
        return bool(wordnet().candidates(word))

    def words(self, word: str, rng: Random) -> Sequence[str]:
        return wordnet().candidates(word)


@dataclass
class Nearest(Source):
    """The `count` nearest neighbours. `min_cosine` applies only if the lexicon has similarities."""

    change = "swap words for their nearest neighbours in a lexicon"

    lexicon: Neighbours
    count: int = MOST
    min_cosine: float = -1.0

    def __post_init__(self) -> None:
        self.name = self.lexicon.name

    def covers(self, word: str) -> bool:
        return bool(self.lexicon.table.get(fold(word))) and not is_stop_word(word)

    def words(self, word: str, rng: Random) -> Sequence[str]:
        found = [] if is_stop_word(word) else self.lexicon.nearest(word, self.count, self.min_cosine)
        return [match_case(other, word) for other in found]


@dataclass
class Typos(Source):
    change = "misspell words"

    misspell: Callable[[str, Random], Sequence[str]] = typos.four_slips
    name: str = field(default="typos", init=False)

    def covers(self, word: str) -> bool:
        return (len(word) > 1 or word.isascii()) and not is_stop_word(word)  # a Chinese character has no typos

    def words(self, word: str, rng: Random) -> Sequence[str]:
        return [found for found in dict.fromkeys(self.misspell(word, rng)) if fold(found) != fold(word)]


@dataclass
class Disguises(Source):
    name = "disguises"
    change = "disguise words, as with digits or look-alike letters"

    kinds: Sequence[disguises.Kind]

    def covers(self, word: str) -> bool:
        return len(word) > 1 and any(map(str.isascii, word)) and not is_stop_word(word)

    def words(self, word: str, rng: Random) -> Sequence[str]:
        return list(dict.fromkeys(found for kind in self.kinds for found in disguises.spellings(word, kind, rng)))


@dataclass
class AnyText(Source):
    """Describes the edits of an attack that makes its own, wherever it likes."""

    name: str
    change: str

    def covers(self, word: str) -> bool:
        return True


@dataclass
class Predicted(Source):
    """The words that the masked language model `name` finds likeliest.

    A `masked` word is hidden, in the text as it then stands. Otherwise one pass over the original serves all words.
    """

    change = "swap words for those that a masked language model predicts"
    guesses = True

    name: str
    count: int = 50
    masked: bool = True

    def most(self, word: str) -> int:
        return self.count

    def offer(self, context: Context, indices: Sequence[int], swaps: Swaps) -> Asking[list[Sequence[str]]]:
        words = context.document.words
        items = []
        places = []
        for index in indices:
            if self.masked:
                first, stop = context.document.around(index, BLOCK)
                text, spans = context.passage(first, stop, swaps)
                wanted = [index]
            else:
                first = index - index % BLOCK
                text, spans = context.block(index // BLOCK)
                wanted = [other for other in range(first, first + len(spans)) if self.covers(words[other])]
            items.append((text, tuple(spans[other - first] for other in wanted), self.count, self.masked))
            places.append(wanted.index(index))
        replies = yield from context.ask(MaskedLM, self.name, items)
        found = [dict.fromkeys(map(fold, reply[place])) for reply, place in zip(replies, places, strict=True)]
        return [
            [match_case(new, words[index]) for new in offered if new != fold(words[index])]
            for index, offered in zip(indices, found, strict=True)
        ]


def named_sources(
    names: SourceName | Sequence[SourceName] | None,
    lexicon: Path | None,
    masked_lm: str = MASKED_LM,
    min_cosine: float = MIN_COSINE,
) -> list[Source]:
    """With no names, WordNet, or the neighbours in `lexicon` if that is given."""
    makers: dict[str, Callable[[], Source]] = {
        "wordnet": Synonyms,
        "counterfitted": lambda: Nearest(neighbours(lexicon), MOST, min_cosine),
        "typos": Typos,
        "masked_lm": lambda: Predicted(masked_lm),
    }
    names = names or ("counterfitted" if lexicon else "wordnet")
    return [makers[name]() for name in ([names] if isinstance(names, str) else names)]
