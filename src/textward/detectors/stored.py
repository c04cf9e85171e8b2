"""Fitted detectors inside a checkpoint, tied to its weights."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from typing import Any

from textward.detectors.base import Detector
from textward.errors import TextwardError, first_line, unknown
from textward.models import Classifier
from textward.models.neural import NeuralClassifier
from textward.storage import digest

FORMAT_VERSION = 2  # in 1, `restore` has four signals, and does not store their weights


def names(model: Classifier) -> list[str]:
    return list(getattr(model, "extras", {}).get("detectors", {}))


def fingerprint(model: Classifier) -> str:
    """Of all that the model's detectors hold."""

    def contents(value: Any) -> str:
        return hashlib.sha256(value.numpy(force=True).tobytes()).hexdigest()

    return digest(json.dumps(getattr(model, "extras", {}).get("detectors", {}), default=contents))


def storable(detector: Detector) -> bool:
    """A checkpoint never names code to import, so it holds only textward's own detectors."""
    return isinstance(detector.model, NeuralClassifier) and Detector.built_in().get(detector.name) is type(detector)


def store(model: NeuralClassifier, detectors: Sequence[Detector]) -> None:
    """Put fitted detectors among the extras that the model's next checkpoint will hold, ahead of any others."""
    states: dict[str, Mapping[str, Any]] = {
        detector.name: {
            "format_version": FORMAT_VERSION,
            "weights": model.weights_digest(),
            "settings": json.loads(json.dumps(detector.settings(), default=str)),
            **detector.state(),
        }
        for detector in detectors
    }
    earlier = model.extras.get("detectors", {})
    model.extras["detectors"] = states | {name: state for name, state in earlier.items() if name not in states}


def stored(model: Any, name: str | None = None) -> Detector:
    """The detector of that name, or the first."""
    if not (known := names(model)):
        raise TextwardError("The model has no calibrated detector. Make one with `textward calibrate checkpoint=...`.")
    if name is not None and name not in known:
        raise unknown("calibrated detector", name, known)
    state = model.extras["detectors"][name or known[0]]
    try:
        if state["format_version"] > FORMAT_VERSION:
            raise TextwardError(
                "The checkpoint's detector has a newer format than this textward reads. Upgrade textward."
            )
        if state["weights"] != model.weights_digest():
            raise TextwardError("The detector was calibrated for other weights. Run `textward calibrate` again.")
        detector = Detector.built_in()[name or known[0]](model, **state["settings"])
        detector.adopt(state)
    except (KeyError, TypeError, AttributeError, RuntimeError) as error:
        raise TextwardError(
            f"The checkpoint's detector is damaged ({first_line(error)}). Calibrate it again."
        ) from error
    return detector
