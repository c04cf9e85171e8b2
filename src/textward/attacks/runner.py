"""Drives many searches at once, so that the model always gets full batches."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np

from textward import ranks
from textward.attacks.adaptive import Evasion
from textward.attacks.attempt import Attempt, attempt
from textward.attacks.base import Attack
from textward.attacks.log import append_log, read_log, write_log
from textward.attacks.model_queries import DetectorQuery, Query, ScoreQuery
from textward.attacks.results import AttackResult
from textward.data import Example, Split
from textward.errors import TextwardError
from textward.models import Classifier
from textward.models.classifier import GainQuery
from textward.progress import progress_bar
from textward.threats.context import Ask

_ATTEMPTS = (128, 4096)  # the fewest and the most in flight
_ROWS_A_STEP = 4  # the fewest variants that a search asks about at once
_ROWS_A_ROUND = 4096  # unless a batch holds more. Larger rounds fill batches no better, and hold back results.
_CHARACTERS_A_TOKEN = 5

Rounds = Iterator[list[AttackResult]]


def run_attack(
    model: Classifier,
    attack: Attack,
    split: Split,
    seed: int = 0,
    *,
    evasion: Evasion | None = None,
    log: Path | None = None,
    progress: str | None = None,
) -> list[AttackResult]:
    """One result a text, in order. Inside `ranks.together`, the ranks share the texts.

    Results stream to `log`, and a second call with the same arguments resumes from it. `progress` titles a bar.
    """
    attack.require_support(model)
    examples = list(split)
    done = _resume(log, examples) if log else {}
    # Texts of like length share batches. This also makes the batches the same for any order of the input.
    rows = sorted(set(range(len(split))) - set(done), key=lambda row: (-len(examples[row].text), examples[row]))
    with model.session(attack.precision) as precision, progress_bar(progress, len(split), len(done)) as bar:

        def rounds(own: Sequence[int]) -> Rounds:
            if not attack.native:
                return ([result] for result in attack.run_alone(model, {row: examples[row] for row in own}, seed))
            fast = precision != "float32"
            attempts = (attempt(model, attack, row, examples[row], seed, fast, evasion) for row in own)
            return _drive(model, attempts, evasion, _rows_in_a_batch(model, split))

        for finished in rounds(rows) if ranks.count() == 1 else _shared_among_ranks(rows, rounds):
            done |= {result.index: result for result in finished}
            bar.update(len(finished))
            if log:
                ranks.on_first(append_log, log, finished)
    results = [done[row] for row in range(len(split))]
    if log:
        ranks.on_first(write_log, log, results)
    return results


def _shared_among_ranks(rows: list[int], rounds: Callable[[Sequence[int]], Rounds]) -> Rounds:
    """The ranks meet now and then, so that the log keeps up."""
    turn = 2 * min(_ATTEMPTS) * ranks.count()
    for start in range(0, len(rows), turn):
        yield ranks.shared(rows[start : start + turn], lambda own: chain.from_iterable(rounds(own)))


def _resume(log: Path, examples: list[Example]) -> dict[int, AttackResult]:
    done = {result.index: result for result in read_log(log, unfinished=True)} if log.exists() else {}
    for row, result in done.items():
        if row >= len(examples) or Example(result.original, result.label) != examples[row]:
            raise TextwardError(f"{log} holds results for other texts. Name another file.")
    ranks.on_first(write_log, log, done.values())
    return done


def _rows_in_a_batch(model: Classifier, split: Split) -> int:
    """About how many of these texts fill a batch on the model's GPU."""
    characters = max(1, sum(map(len, split.texts)))
    return model.batch_tokens() * _CHARACTERS_A_TOKEN * len(split) // characters


def _drive(model: Classifier, attempts: Iterator[Attempt], evasion: Evasion | None, batch_rows: int) -> Rounds:
    """Answer the waiting attempts round by round, and yield the results that each round finishes."""
    in_flight = int(np.clip(batch_rows // _ROWS_A_STEP, *_ATTEMPTS))
    waiting: dict[Attempt, Query] = {}
    while True:
        for started in islice(attempts, in_flight - len(waiting)):
            waiting[started] = next(started)
        if not waiting:
            return
        finished = []
        for asker, reply in _answer(model, _next_round(waiting, max(_ROWS_A_ROUND, batch_rows)), evasion):
            try:
                waiting[asker] = asker.send(reply)
            except StopIteration as stop:
                del waiting[asker]
                finished.append(stop.value)
        if finished:
            yield finished


def _next_round(waiting: Mapping[Attempt, Query], size: int) -> dict[Attempt, Query]:
    """The oldest attempts' queries, as many as fill a round."""
    chosen = {}
    rows = 0
    for asker, query in waiting.items():
        if rows >= size:
            break
        chosen[asker] = query
        match query:
            case ScoreQuery(inputs=items) | Ask(items=items):
                rows += len(items)
            case _:
                rows += 1
    return chosen


def _pooled(
    asked: Mapping[Attempt, Sequence[Any]], answer: Callable[[list[Any]], Any]
) -> Iterator[tuple[Attempt, Any]]:
    """Answer all the attempts' items in one call, and give each attempt its own replies."""
    replies = answer(list(chain.from_iterable(asked.values())))
    start = 0
    for asker, items in asked.items():
        yield asker, replies[start : start + len(items)].copy()
        start += len(items)


def _ask_helper(model: Classifier, ask: Ask, items: list[Any]) -> list[Any]:
    helper = ask.helper.load(ask.model, str(model.device))
    distinct = list(dict.fromkeys(items))
    replies = dict(zip(distinct, helper(distinct, ask.fast), strict=True))
    return [replies[item] for item in items]


def _answer(
    model: Classifier, queries: Mapping[Attempt, Query], evasion: Evasion | None
) -> Iterator[tuple[Attempt, Any]]:
    to_score: dict[bool, dict[Attempt, Sequence[Any]]] = {True: {}, False: {}}
    to_estimate: dict[Attempt, GainQuery] = {}
    to_ask: dict[Ask, dict[Attempt, Sequence[Any]]] = defaultdict(dict)
    to_detect: dict[Attempt, list[str]] = {}
    for asker, query in queries.items():
        match query:
            case ScoreQuery(inputs, fast):
                to_score[fast][asker] = inputs
            case GainQuery():
                to_estimate[asker] = query
            case Ask(helper, name, items, fast):
                to_ask[Ask(helper, name, (), fast)][asker] = items
            case DetectorQuery(texts):
                to_detect[asker] = texts
    for fast, asked in to_score.items():
        yield from _pooled(asked, partial(model.log_proba, fast=fast))
    if to_estimate:
        yield from zip(to_estimate, model.gains(list(to_estimate.values())), strict=True)
    for ask, asked in to_ask.items():
        yield from _pooled(asked, partial(_ask_helper, model, ask))
    if evasion and to_detect:
        yield from _pooled(to_detect, evasion.suspicion)
