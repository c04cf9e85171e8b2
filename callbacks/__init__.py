"""Callbacks that attack the model, and score detectors, as it trains."""

from .attack import AttackCallback
from .detection import DetectionCallback

__all__ = ["AttackCallback", "DetectionCallback"]
