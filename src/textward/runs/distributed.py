"""Starts a job's ranks, or joins those that torchrun or Slurm has started.

Lightning Fabric's `ddp_spawn` was measured to start two ranks in twice the time, since the caller is not one of them,
and it fails in a script with no `__main__` guard.
"""

import os
import sys
import tempfile
import traceback
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from typing import Any

import cloudpickle
import loky
import torch
import torch.distributed as distributed

from textward import ranks
from textward.errors import TextwardError, first_line
from textward.runs.allocator import keep_freed_memory


def started_outside() -> Any:
    """Lightning's account of the ranks, if something else has started several."""
    if int(os.environ.get("SLURM_STEP_NUM_TASKS", 1)) == 1 and "TORCHELASTIC_RUN_ID" not in os.environ:
        return None
    from lightning.fabric.plugins.environments import SLURMEnvironment, TorchElasticEnvironment

    try:
        return TorchElasticEnvironment() if TorchElasticEnvironment.detect() else SLURMEnvironment()
    except RuntimeError as error:  # Slurm's options do not say how many tasks a node has
        raise TextwardError(first_line(error)) from error


def explain_idle_tasks(size: int) -> None:
    """`sbatch --ntasks=4` reserves four tasks, but only `srun` starts them."""
    reserved = int(os.environ.get("SLURM_NTASKS", 1))
    if reserved > size and "SLURM_STEP_NUM_TASKS" not in os.environ and not started_outside():
        print(
            f"Slurm has reserved {reserved} tasks, and this job uses {size}. To use them all, start it with srun, and "
            "set trainer.devices and trainer.num_nodes, or devices, to match.",
            file=sys.stderr,
        )


def claim_gpu() -> None:
    """Make this rank's GPU the one that `cuda` means, before any model is loaded."""
    if torch.cuda.is_available() and (launcher := started_outside()):
        torch.cuda.set_device(launcher.local_rank() % torch.cuda.device_count())


def is_first_process() -> bool:
    launcher = started_outside()
    return not launcher or launcher.global_rank() == 0


@contextmanager
def quiet() -> Iterator[None]:
    with Path(os.devnull).open("w", encoding="utf-8") as nowhere, redirect_stdout(nowhere), redirect_stderr(nowhere):
        yield


@contextmanager
def _environment(**settings: str) -> Iterator[None]:
    before = {name: os.environ[name] for name in settings if name in os.environ}
    os.environ.update(settings)
    try:
        yield
    finally:
        for name in settings:
            os.environ.pop(name, None)
        os.environ.update(before)


def _as_rank[T](work: Callable[[], T], address: str, rank: int, size: int, local: int, node: int) -> T:
    with ExitStack() as stack:
        # With these set, Lightning takes the ranks as they are, and starts none of its own.
        stack.enter_context(_environment(LOCAL_RANK=str(local), NODE_RANK=str(node)))
        backend = "cpu:gloo,cuda:nccl" if torch.cuda.is_available() and distributed.is_nccl_available() else "gloo"
        distributed.init_process_group(backend, address, rank=rank, world_size=size)
        stack.callback(distributed.destroy_process_group)
        stack.enter_context(ranks.together())
        if rank:
            stack.enter_context(quiet())
        return work()


def _follow(pickled: bytes, address: str, rank: int, size: int, failure: Path) -> None:
    try:
        if torch.cuda.is_available():
            torch.cuda.set_device(rank % torch.cuda.device_count())
        with quiet():
            work = cloudpickle.loads(pickled)
        _as_rank(work, address, rank, size, rank, 0)
    except BaseException as error:
        known = isinstance(error, TextwardError | OSError)
        failure.write_text(first_line(error) if known else traceback.format_exc(), encoding="utf-8")
        os._exit(1)  # which closes its connections, so that no other rank waits for it


def on_ranks[T](size: int, work: Callable[[], T]) -> T:
    """Run `work` on `size` ranks, of which this process is the first. The others get it by pickle."""
    if size == 1 or ranks.count() > 1:
        return work()
    if launcher := started_outside():
        if size != launcher.world_size():
            raise TextwardError(
                f"{launcher.world_size()} processes were started, and the job asks for {size}. "
                "Set trainer.devices and trainer.num_nodes, or devices, to match."
            )
        with _environment(MASTER_ADDR=launcher.main_address, MASTER_PORT=str(launcher.main_port)):
            return _as_rank(work, "env://", launcher.global_rank(), size, launcher.local_rank(), launcher.node_rank())
    if sys.platform == "win32":
        raise TextwardError("Several devices need Linux or macOS. On Windows, use one device, or run under WSL.")
    return _lead(size, work)


def _lead[T](size: int, work: Callable[[], T]) -> T:
    threads = torch.get_num_threads()
    own = max(1, threads // size)
    settings = {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo", "OMP_NUM_THREADS": str(own)}
    pool = loky.ProcessPoolExecutor(size - 1, timeout=1, initializer=keep_freed_memory, env=settings)
    with tempfile.TemporaryDirectory() as scratch, _environment(**settings):
        address = Path(scratch, "meeting").as_uri()
        failure = Path(scratch, "failure")
        try:
            torch.set_num_threads(own)
            for rank in range(1, size):
                pool.submit(_follow, cloudpickle.dumps(work), address, rank, size, failure)
            return _as_rank(work, address, 0, size, 0, 0)
        except RuntimeError as error:
            if not (failure.exists() or "gloo" in str(error)):
                raise
            cause = failure.read_text(encoding="utf-8") if failure.exists() else "it was killed"
            raise TextwardError(f"Another rank has stopped: {cause.rstrip('.')}. The same command resumes.") from error
        finally:
            torch.set_num_threads(threads)
            pool.shutdown(kill_workers=True)
