"""Work that runs share, cached by content: plain models, pools, attacks and fitted detectors."""

import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from textward import ranks
from textward.attacks import Attack, AttackResult, run_attack
from textward.attacks.log import write_log
from textward.commands.folder import locked
from textward.commands.keys import content_key
from textward.data import Split
from textward.defenses import Pool
from textward.detectors import Detector, stored
from textward.errors import TextwardError
from textward.evaluation.calibration import Calibration
from textward.models import Classifier, checkpoint
from textward.models.neural import NeuralClassifier

if TYPE_CHECKING:
    from textward.commands.training import Training


@dataclass(frozen=True)
class Cache:
    root: Path

    def require_writable(self) -> None:
        """For before the work whose results would go there."""
        existing = next(folder for folder in (self.root, *self.root.parents) if folder.exists())
        try:
            tempfile.TemporaryFile(dir=existing).close()
        except OSError as error:
            raise TextwardError(f"Cannot write to cache_dir={self.root} ({error.strerror}). Name another.") from error

    @contextmanager
    def _entry(self, kind: str, key: str) -> Iterator[Path]:
        """An entry's folder, held against other processes, so that runs that start together build it once."""
        folder = self.root / f"{kind}-{key}"
        with locked(folder, wait=True):
            yield folder

    def plain_model(self, training: "Training", title: str) -> Path:
        with self._entry("model", training.key()) as folder:
            if (folder / "model.ckpt").exists():
                print(f"{title}: cached in {folder}", file=sys.stderr)
            training.fit(folder, title)
            if ranks.is_first():
                (folder / "last.ckpt").unlink(missing_ok=True)
        return folder / "model.ckpt"

    def offer_plain_model(self, training: "Training", model: NeuralClassifier) -> None:
        """Keep the model of an undefended run, which is the victim that a defended run would train."""
        with self._entry("model", training.key()) as folder:
            if not (folder / "model.ckpt").exists():
                checkpoint.save(model, folder / "model.ckpt")

    def pool(self, pool: Pool, victim: Classifier, train: Split, seed: int) -> Split:
        key = content_key([victim.fingerprint(), pool.attack, pool.share, train.fingerprint(), seed])
        with self._entry("pool", key) as folder:
            return pool.build(victim, train, seed, folder)

    def attack(self, model: Classifier, attack: Attack, split: Split, seed: int, title: str) -> list[AttackResult]:
        key = content_key([model.fingerprint(), attack, split.fingerprint(), seed])
        with self._entry("attack", key) as folder:
            log = folder / "results.jsonl"
            return run_attack(model, attack, split.texts, split.labels, seed=seed, log=log, progress=title)

    def fit(self, calibration: Calibration, detector: Detector, title: str) -> None:
        if not (detector.learns and stored.storable(detector)):
            calibration.fit(detector, title)
            return
        key = content_key([detector.model.fingerprint(), detector, calibration.fingerprint(detector)])
        with self._entry("detector", key) as folder:
            if (folder / "state.pt").exists():
                detector.adopt(checkpoint.read(folder / "state.pt"))
            else:
                calibration.fit(detector, title)
                checkpoint.write(detector.state(), folder / "state.pt")


@dataclass(frozen=True)
class LoggedAttacker:
    """Runs an evaluation's attacks, each logged in the run's folder. Those on the victim go through the cache.

    So do all of them where the run is one of `several`, which may differ only in their detectors.
    """

    folder: Path
    seed: int
    cache: Cache
    victim: Classifier | None = None
    several: bool = False

    def __call__(self, model: Classifier, attack: Attack, split: Split, name: str) -> list[AttackResult]:
        log, title = self.folder / "attacks" / f"{name}.jsonl", f"Attack: {name}"
        shared = model is self.victim or (self.several and isinstance(model, NeuralClassifier))
        if attack.watch or not shared:  # an adaptive attack also depends on its detector, which is in no cache key
            return run_attack(model, attack, split.texts, split.labels, seed=self.seed, log=log, progress=title)
        results = self.cache.attack(model, attack, split, self.seed, title)
        write_log(log, results)
        return results
