"""Work that runs share, filed by content: plain models, pools, attacks and fitted detectors."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from textward import ranks
from textward.attacks import Attack, AttackResult, run_attack
from textward.attacks.adaptive import Evasion
from textward.attacks.log import write_log
from textward.data import Split
from textward.detectors import Detector, stored
from textward.errors import TextwardError
from textward.evaluation.calibration import Calibration
from textward.models import Classifier, checkpoint
from textward.models.neural import NeuralClassifier
from textward.runs.folder import locked
from textward.runs.keys import content_key
from textward.runs.spec import JobSpec


def require_writable(root: Path) -> None:
    """For before the work whose results would go there."""
    existing = next(folder for folder in (root, *root.parents) if folder.exists())
    try:
        tempfile.TemporaryFile(dir=existing).close()
    except OSError as error:
        raise TextwardError(f"Cannot write to cache_dir={root} ({error.strerror}). Name another.") from error


@contextmanager
def entry(root: Path, kind: str, arguments: tuple[object, ...]) -> Iterator[Path]:
    """The folder for work on these arguments. It is locked, so that runs that start together do that work once."""
    folder = root / f"{kind}-{content_key(arguments)}"
    with locked(folder, wait=True):
        yield folder


def fit_once(root: Path, calibration: Calibration, detector: Detector, title: str) -> None:
    if not (detector.learns and stored.storable(detector)):
        calibration.fit(detector, title)
        return
    with entry(root, "detector", (detector.model, detector, calibration.fingerprint(detector))) as folder:
        if (folder / "state.pt").exists():
            detector.adopt(checkpoint.read(folder / "state.pt"))
        else:
            calibration.fit(detector, title)
            ranks.on_first(checkpoint.write, detector.state(), folder / "state.pt")


@dataclass(frozen=True)
class LoggedAttacker:
    """Runs an evaluation's attacks, each logged in the run's folder. Those on the victim go through the cache.

    So do all of them where the run is one of several, which may differ only in their detectors.
    """

    spec: JobSpec
    folder: Path
    victim: Classifier | None = None

    def __call__(
        self, model: Classifier, attack: Attack, split: Split, name: str, evasion: Evasion | None = None
    ) -> list[AttackResult]:
        log = self.folder / "attacks" / f"{name}.jsonl"
        title = f"Attack: {name}"
        arguments = (model, attack, split, self.spec.seed)
        shared = model is self.victim or (self.spec.several and isinstance(model, NeuralClassifier))
        if evasion or not shared:
            return run_attack(*arguments, evasion=evasion, log=log, progress=title)
        with entry(self.spec.cache_dir, "attack", arguments) as folder:
            results = run_attack(*arguments, log=folder / "results.jsonl", progress=title)
        ranks.on_first(write_log, log, results)
        return results
