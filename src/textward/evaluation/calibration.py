"""Fits detectors on texts that are never used to score them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from textward.data import Split
from textward.detectors import Detector
from textward.storage import digest

_MOST_TRAINING = 100_000
_ATTACKED = 100


@dataclass
class Calibration:
    """What there is to fit on.

    Args:
        held_out: clean texts that the model was not trained on.
        training: labelled texts, or those of a corpus, to learn word statistics and the like from.
        attack: makes adversarial texts, which only a threshold by F1 and `fgws` use.
        size: how many clean texts set a threshold. None: as many as the detector finds worth their cost.
    """

    held_out: Split
    training: Split | Sequence[str] | None
    attack: Callable[[Split], list[str]] | None
    seed: int
    size: int | None = None

    @cached_property
    def _adversarial(self) -> list[str] | None:
        if self.attack is None:
            return None
        return self.attack(self.held_out.sample(_ATTACKED, self.seed)) or None

    def fingerprint(self, detector: Detector) -> str:
        training = self.training.fingerprint() if isinstance(self.training, Split) else self.training
        attacked = self._adversarial if detector.wants_attacks else None
        return digest([self.held_out.fingerprint(), training, attacked, self.seed, self.size])

    def fit(self, detector: Detector, progress: str | None = None) -> int:
        """Returns how many clean texts it was given."""
        texts = self.training
        labels = None
        if isinstance(texts, Split):
            sample = texts.sample(_MOST_TRAINING, self.seed)
            texts = sample.texts
            labels = sample.labels
        adversarial = self._adversarial if detector.wants_attacks else None
        size = self.size or detector.calibration_texts
        if adversarial and detector.threshold_by == "f1":  # F1 depends on the mix, and the paper's is even
            size = len(adversarial)
        clean = self.held_out.sample(size, self.seed).texts
        detector.fit(clean, adversarial, texts, labels, progress)
        return len(clean)
