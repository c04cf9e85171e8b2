"""Scores detectors as the model trains."""

from dataclasses import dataclass

from textward.attacks import AttackResult
from textward.data import Split
from textward.detectors import Detector
from textward.evaluation.robustness import successes
from textward.evaluation.statistics import auc
from textward.models import Classifier
from textward.settings import Count, Spec

from .attack import AttackCallback, Metrics


@dataclass(kw_only=True, eq=False, repr=False)
class DetectionCallback(AttackCallback):
    """Logs all that `AttackCallback` does, and `detect/<name>/auc` on the attack's successes.

    An AUC from too few successes is left out.

    Args:
        detector: names, or a mapping of names and settings.
        k: how many words of a text TextDefense samples. None: all, which on long texts takes far longer.
        paired: also log `detect/<name>/paired_auc`, against the attacked texts' own originals.
    """

    detector: Spec = ("textdefense", "msp")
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
            adversarial = detector.score(successes(results).texts)
            metrics[f"detect/{detector.name}/auc"] = auc(detector.score(clean.texts), adversarial).value
            if self.paired:
                originals = detector.score(result.original for result in results if result.succeeded)
                metrics[f"detect/{detector.name}/paired_auc"] = auc(originals, adversarial).value
        return metrics
