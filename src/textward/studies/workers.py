"""Runs a study's jobs, side by side on a CPU: small models gain far more from that than from more threads."""

import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import as_completed

import loky
import torch

from textward.errors import TextwardError
from textward.runs.allocator import keep_freed_memory, release_freed_memory
from textward.runs.distributed import quiet
from textward.studies.cells import Cell, Finished

_MOST_BY_DEFAULT = 4  # each holds a model and a copy of the data
_IDLE_SECONDS = 10  # so that workers do not outlive a study that was killed


def default_workers() -> int:
    return 1 if torch.cuda.is_available() else min(torch.get_num_threads(), _MOST_BY_DEFAULT)


def finish_quietly(cell: Cell) -> Finished:
    with quiet():
        finished = cell.finish()
    release_freed_memory()
    return finished


def finish_all(cells: Sequence[Cell], workers: int) -> Iterator[tuple[int, Finished]]:
    """Each cell's place in `cells` and its result, as it finishes. One worker shows progress bars; several do not."""
    workers = min(workers, len(cells))
    if workers == 1:
        yield from enumerate(cell.finish() for cell in cells)
        return
    threads = str(max(1, torch.get_num_threads() // workers))
    limits = dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "RAYON_NUM_THREADS"), threads)
    pool = loky.ProcessPoolExecutor(workers, timeout=_IDLE_SECONDS, initializer=keep_freed_memory, env=limits)
    try:
        futures = {pool.submit(finish_quietly, cell): place for place, cell in enumerate(cells)}
        for future in as_completed(futures):
            yield futures[future], future.result()
    except loky.BrokenProcessPool as error:
        raise TextwardError(
            "A worker was killed, perhaps for lack of memory. Add workers=1, and the study resumes."
        ) from error
    finally:
        pool.shutdown(kill_workers=sys.exc_info()[0] is not None)
