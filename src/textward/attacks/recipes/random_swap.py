"""Random synonym replacement."""

from textward.attacks.base import Attack
from textward.attacks.queries import Best, Claim, Search, Target
from textward.text import Swaps


class RandomSwap(Attack):
    """The weak baseline of the RAT paper, after Wang et al. 2020.

    Words chosen at random get random synonyms, one after another, until the prediction changes.
    """

    name = "random"

    def search(self, target: Target) -> Search:
        swaps: Swaps = ()
        for index in target.rng.sample(list(target.candidates), min(target.max_edits, len(target.candidates))):
            word = target.rng.choice(target.candidates[index])
            choice = yield Best([(*swaps, (index, word))])
            if choice:
                swaps = choice.swaps
                if choice.met:
                    yield Claim(swaps)
