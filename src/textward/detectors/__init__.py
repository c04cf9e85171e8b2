"""Detectors of attacked text."""

from textward.detectors.base import Detector, Finding

__all__ = ["Detector", "Finding"]
