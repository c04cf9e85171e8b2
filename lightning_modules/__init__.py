"""LightningModules for text classifiers."""

from .base import ClassifierModule
from .recurrent import RecurrentModule
from .transformer import TransformerModule

__all__ = ["ClassifierModule", "RecurrentModule", "TransformerModule"]
