"""Networks, tokenizers, the Classifier that attacks and detectors see, and checkpoints."""

from textward.models.classifier import Classifier, Precision, View

__all__ = ["Classifier", "Precision", "View"]
