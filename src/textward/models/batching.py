"""Groups rows into batches, and runs those side by side on a CPU."""

import math
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from weakref import WeakKeyDictionary

import numpy as np
import torch
from threadpoolctl import threadpool_limits
from torch import nn

from textward.errors import TextwardError
from textward.models.devices import sent
from textward.models.tokenizer import Row, pad, row_lengths

_GPU_TOKENS = (1 << 12, 1 << 20)  # the fewest and the most to try in a batch
_SHARE_OF_MEMORY = 0.5  # of what is free
_BYTES_A_VALUE = 12  # a float32 output of a layer, what is made from it, and a gradient
_MAX_WORKERS = 16  # each holds a batch's activations
_WORTH_SPLITTING = 256  # tokens

# The tokens in each network's batches on a GPU, halved whenever memory has run out.
_room: WeakKeyDictionary[nn.Module, int] = WeakKeyDictionary()


def _free_memory(device: torch.device) -> int:
    """With what torch holds and does not use."""
    return torch.cuda.mem_get_info(device)[0] + torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)


def gpu_batch_tokens(network: nn.Module, device: torch.device) -> int:
    """At first, from the widths of the network's layers and the memory that is free."""
    if network not in _room:
        values = sum(part.out_features for part in network.modules() if isinstance(part, nn.Linear))
        values += sum(8 * part.hidden_size for part in network.modules() if isinstance(part, nn.LSTM))
        token_bytes = _BYTES_A_VALUE * max(1, values) * getattr(network, "members", 1)
        _room[network] = int(np.clip(_SHARE_OF_MEMORY * _free_memory(device) / token_bytes, *_GPU_TOKENS))
    return _room[network]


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


def run_padded[T](
    rows: Sequence[Row],
    pad_id: int,
    network: nn.Module,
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
        return work(batch, sent(ids, device), sent(sizes, device))

    if device.type == "cpu":
        workers = min(threads := torch.get_num_threads(), _MAX_WORKERS)
        batches = length_batches(lengths, cpu_tokens, workers)
        if workers == 1 or (len(batches) == 1 and not stepwise):
            return list(map(padded, batches))
        return list(_pool(workers, threads // workers, os.getpid()).map(padded, batches))
    while True:
        tokens = gpu_batch_tokens(network, device)
        try:
            return [padded(batch) for batch in length_batches(lengths, tokens)]
        except torch.OutOfMemoryError:
            if tokens <= lengths.max():
                raise TextwardError(f"The memory of {device} cannot hold even one text. Add device=cpu.") from None
            _room[network] = tokens // 2
