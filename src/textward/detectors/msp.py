"""The confidence baseline."""

import numpy as np

from textward.detectors.base import Detector, Finding


class MSP(Detector):
    """One minus the maximum softmax probability (Hendrycks and Gimpel, ICLR 2017).

    An attack that stops as soon as the prediction flips leaves the model unsure.
    """

    name = "msp"

    def inspect_batch(self, texts: list[str]) -> list[Finding]:
        return list(map(Finding, (-np.expm1(self.model.log_proba(self.model.encode(texts)).max(1))).tolist()))
