"""Scores detectors as the model trains."""

from dataclasses import dataclass

import numpy as np
import torch
from torchmetrics.functional.classification import binary_auroc

from textward.attacks import AttackResult
from textward.data import Split
from textward.detectors import Detector
from textward.evaluation.robustness import successes
from textward.evaluation.statistics import MIN_FOR_AUC, auc
from textward.models import Classifier
from textward.settings import Count, Selection

from .attack import AttackCallback, Metrics


def _auc(clean: np.ndarray, adversarial: np.ndarray) -> float | None:
    if min(len(clean), len(adversarial)) < MIN_FOR_AUC:
        return None
    # torchmetrics puts scores outside [0, 1] through a sigmoid, which makes large ones equal. So it gets their ranks.
    _, places = np.unique(np.concatenate([clean, adversarial]), return_inverse=True)
    is_adversarial = torch.arange(len(places)) >= len(clean)
    return float(binary_auroc(torch.from_numpy(places / len(places)), is_adversarial.long()))


@dataclass(kw_only=True, eq=False, repr=False)
class DetectionCallback(AttackCallback):
    """Logs all that `AttackCallback` does, and `detect/<name>/auc` on the attack's successes.

    An AUC from too few successes is left out.

    Args:
        detector: names, or a mapping of names and settings.
        k: how many words of a text TextDefense samples. None: all, which on long texts takes far longer.
        paired: also log `detect/<name>/paired_auc`, against the attacked texts' own originals, with the ends of its 95%
            interval as `_low` and `_high`.
    """

    detector: Selection = ("textdefense", "msp")
    k: Count | None = 20
    paired: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        self._detectors = Detector.choose(self.detector, "callbacks.detector.", k=self.k)

    def more_metrics(self, model: Classifier, results: list[AttackResult], clean: Split, spare: Split) -> Metrics:
        metrics = {}
        for detector in (component.make(model=model) for component in self._detectors):
            if detector.learns:
                detector.fit(spare.texts)
            adversarial = detector.score_on_ranks(successes(results).texts)
            metrics[f"detect/{detector.name}/auc"] = _auc(detector.score_on_ranks(clean.texts), adversarial)
            if self.paired:
                originals = detector.score_on_ranks([result.original for result in results if result.succeeded])
                name = f"detect/{detector.name}/paired_auc"
                low, high = auc(originals, adversarial).interval or (None, None)
                metrics |= {name: _auc(originals, adversarial), f"{name}_low": low, f"{name}_high": high}
        return metrics
