"""Scores detectors as the model trains."""

from textward.attacks import AttackResult
from textward.data import Split
from textward.detectors import Detector
from textward.evaluation.robustness import successes
from textward.evaluation.statistics import auc
from textward.models import Classifier
from textward.settings import Count, Spec

from .attack import AttackCallback, Metrics


class DetectionCallback(AttackCallback):
    """Logs all that `AttackCallback` does, and `detect/<name>/auc` on the attack's successes.

    An AUC from too few successes is left out.

    Args:
        detector: names, or a mapping of names and settings.
        k: how many words of a text TextDefense samples. None: all, which on long texts takes far longer.
    """

    def __init__(
        self,
        attack: Spec = "guided",
        samples: Count = 100,
        every_n_steps: Count | None = None,
        detector: Spec = ("textdefense", "msp"),
        k: Count | None = 20,
        seed: int = 0,
        victim: Classifier | None = None,
    ) -> None:
        super().__init__(attack, samples, every_n_steps, seed, victim)
        self.detectors = Detector.choose(detector, "callbacks.detector.", k=k)

    def more_metrics(self, model: Classifier, results: list[AttackResult], clean: Split) -> Metrics:
        adversarial = successes(results).texts
        detectors = (component.make(model=model) for component in self.detectors)
        return {f"detect/{d.name}/auc": auc(d.score(clean.texts), d.score(adversarial)).value for d in detectors}
