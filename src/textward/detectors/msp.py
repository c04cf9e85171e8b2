"""The confidence baseline."""

import numpy as np

from textward.detectors.base import Detector, Finding


class MSP(Detector):
    """One minus the maximum softmax probability (Hendrycks and Gimpel, ICLR 2017).

    An attack that stops as soon as the prediction flips leaves the model unsure. For a filter, the odds are taken
    against those of its threshold.
    """

    name = "msp"

    def inspect_batch(self, texts: list[str]) -> list[Finding]:
        log_proba = self.model.log_proba(self.model.encode(texts))
        decision = self.model.decision
        margins = decision.margin(log_proba, decision.classes(log_proba))
        return list(map(Finding, np.exp(-np.logaddexp(0, margins)).tolist()))
