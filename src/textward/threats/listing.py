"""A threat's edits to one text, outside any attack: all of them, or random sets."""

from collections.abc import Iterator
from random import Random

from textward.text import Edit, Swaps, text_random
from textward.threats.constraints import allowed
from textward.threats.context import Asking, Context, answered
from textward.threats.threat import Candidates, Threat


def _candidates(threat: Threat, context: Context, device: str) -> Candidates:
    return answered(threat.candidates(context, threat.covered(context.document.words), threat.constraints), device)


def single_edits(threat: Threat, text: str, device: str) -> list[Edit]:
    context = Context.of(text)
    swaps = [(index, word) for index, words in _candidates(threat, context, device).items() for word in words]
    return [edit for swap in swaps for edit in context.document.edits([swap])]


def _random_swaps(threat: Threat, context: Context, candidates: Candidates, rng: Random) -> Asking[Swaps]:
    swaps: Swaps = ()
    most = threat.max_edits(len(context.document.words))
    for index in rng.sample(list(candidates), len(candidates)):
        more = (*swaps, (index, rng.choice(candidates[index])))
        passed = yield from allowed(threat.constraints, context, [more])
        if passed:
            swaps = more
        if len(swaps) == most:
            break
    return swaps


def random_copies(threat: Threat, text: str, copies: int, seed: int, device: str) -> Iterator[str]:
    """Each changes as many words as the threat allows. They may repeat, or equal a text that has no candidates."""
    context = Context.of(text, seed)
    candidates = _candidates(threat, context, device)
    rng = text_random(text, "augment", seed)
    for _ in range(copies):
        yield context.document.apply(answered(_random_swaps(threat, context, candidates, rng), device))
