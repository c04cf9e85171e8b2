"""LightningModules for text classifiers."""

from .base import ClassifierModule
from .recurrent import RecurrentModule

__all__ = ["ClassifierModule", "RecurrentModule"]
