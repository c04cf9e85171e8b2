"""Detectors of attacked text."""

from textward.detectors.base import Detector

__all__ = ["Detector"]
