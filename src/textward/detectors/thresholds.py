"""Where to draw the line. A text is flagged when its score is above the threshold."""

import numpy as np


def best_f1(clean: np.ndarray, adversarial: np.ndarray) -> float:
    """The threshold with the highest F1, halfway between the scores on either side of it."""
    values = np.unique(np.concatenate([clean, adversarial]))
    cuts = np.concatenate([[np.nextafter(values[0], -np.inf)], (values[:-1] + values[1:]) / 2])
    caught, false_alarms = (len(s) - np.searchsorted(np.sort(s), cuts, side="right") for s in (adversarial, clean))
    return float(cuts[np.argmax(caught / (caught + false_alarms + len(adversarial)))])


def at_false_positive_rate(clean: np.ndarray, rate: float) -> float:
    """The lowest threshold that flags at most `rate` of the clean texts."""
    return float(np.quantile(clean, 1 - rate, method="inverted_cdf"))
