"""Shares work among the processes of a distributed run. In a single process, all of this does nothing.

Inside `together`, every rank must make the same calls to this module in the same order.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import timedelta
from functools import cache
from typing import Any

import torch.distributed as distributed

_GROUP: ContextVar[Any] = ContextVar("group", default=None)


@cache
def _patient_group(world: object) -> Any:
    """One rank's share of an attack may outlast another's by hours, which would time the trainer's own group out."""
    return distributed.new_group(backend="gloo", timeout=timedelta(days=30))


@contextmanager
def together(wanted: bool = True) -> Iterator[None]:
    several = wanted and distributed.is_available() and distributed.is_initialized()
    token = _GROUP.set(_patient_group(distributed.group.WORLD) if several else None)
    try:
        yield
    finally:
        _GROUP.reset(token)


def count() -> int:
    return 1 if _GROUP.get() is None else distributed.get_world_size()


def is_first() -> bool:
    return _GROUP.get() is None or distributed.get_rank() == 0


def gathered[T](value: T) -> list[T]:
    """Every rank's value, once all have come this far."""
    values = [value] * count()
    if len(values) > 1:
        distributed.all_gather_object(values, value, _GROUP.get())
    return values


def wait() -> None:
    gathered(None)


def on_first[**P](write: Callable[P, object], /, *arguments: P.args, **options: P.kwargs) -> None:
    """The first rank writes while the others wait, so that all see the same files."""
    wait()
    if is_first():
        write(*arguments, **options)
    wait()


def shared[T, U](items: Sequence[T], work: Callable[[Sequence[T]], Iterable[U]]) -> list[U]:
    """A result for each item, in order. Each rank works alone on its share."""
    ranks = count()
    if ranks == 1:
        return list(work(items))
    share = items[distributed.get_rank() :: ranks]
    with together(False):
        own = list(work(share)) if share else []
    shares = gathered(own)
    return [shares[place % ranks][place // ranks] for place in range(len(items))]
