"""Groups rows into batches, and runs those side by side on a CPU."""

import math
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

import numpy as np
import torch
from threadpoolctl import threadpool_limits

from textward.errors import TextwardError
from textward.models.tokenizer import Row, pad, row_lengths

T = TypeVar("T")

_GPU_TOKENS = 65536  # in a batch
_MAX_WORKERS = 16  # each holds a batch's activations
_WORTH_SPLITTING = 256  # tokens

_room: dict[torch.device, int] = {}  # the tokens in a batch, halved whenever that device has run out of memory


def length_batches(lengths: np.ndarray, tokens: int, workers: int = 1) -> list[list[int]]:
    """Row numbers, grouped by length into batches of at most `tokens` ids, and enough to occupy `workers`."""
    tokens = min(tokens, max(_WORTH_SPLITTING, math.ceil(len(lengths) / workers) * int(lengths.max())))
    batches: list[list[int]] = []
    room = 0
    for row in np.argsort(-lengths, kind="stable").tolist():
        if room <= 0:
            batches.append([])
            room = max(1, tokens // max(1, int(lengths[row])))
        batches[-1].append(row)
        room -= 1
    return batches


def _limit_threads(threads: int) -> None:
    torch.get_num_threads()  # torch sets a thread up on first use, which would undo the limit
    # OpenMP's limit belongs to the calling thread. torch.set_num_threads would change the whole process.
    threadpool_limits(threads, user_api="openmp")


@cache
def _pool(workers: int, threads: int, process: int) -> ThreadPoolExecutor:
    """One for each process, since threads do not survive a fork."""
    return ThreadPoolExecutor(workers, "textward", _limit_threads, (threads,))


def run_padded(
    rows: Sequence[Row],
    pad_id: int,
    device: torch.device,
    cpu_tokens: int,
    work: Callable[[list[int], torch.Tensor, torch.Tensor], T],
    stepwise: bool = False,
) -> list[T]:
    """`work` on each batch of the rows, given their numbers, padded ids and lengths.

    A batch to a core is faster than every core on each batch, whose many small steps must all synchronise. For a
    `stepwise` network, which reads a token at a time, that holds even when it leaves cores idle.
    """
    lengths = row_lengths(rows)

    def padded(batch: list[int]) -> T:
        ids, sizes = pad([rows[row] for row in batch], pad_id)
        return work(batch, ids.to(device, non_blocking=True), sizes.to(device, non_blocking=True))

    if device.type == "cpu":
        workers = min(threads := torch.get_num_threads(), _MAX_WORKERS)
        batches = length_batches(lengths, cpu_tokens, workers)
        if workers == 1 or (len(batches) == 1 and not stepwise):
            return list(map(padded, batches))
        return list(_pool(workers, threads // workers, os.getpid()).map(padded, batches))
    while True:
        tokens = _room.setdefault(device, _GPU_TOKENS)
        try:
            return [padded(batch) for batch in length_batches(lengths, tokens)]
        except torch.OutOfMemoryError:
            if tokens <= lengths.max():
                raise TextwardError(f"The memory of {device} cannot hold even one text. Add device=cpu.") from None
            _room[device] = tokens // 2
