"""The module that fine-tunes any Hugging Face model."""

from collections.abc import Sequence

from textward.defenses import Defense
from textward.models.neural import NeuralClassifier
from textward.models.pretrained import load_pretrained
from textward.settings import Count, Positive, Share

from .base import ClassifierModule


class TransformerModule(ClassifierModule):
    """Fine-tunes a pretrained model with a new classification head.

    Args:
        name: its id on the Hugging Face Hub, or its folder.
        max_length: the window, in sub-word tokens, if the model's own is not smaller.
        warmup: the share of steps over which the learning rate rises.
        decay: whether it then falls in a straight line to zero.
    """

    mixed_precision = True

    def __init__(
        self,
        name: str = "google-bert/bert-base-uncased",
        max_length: Count = 256,
        learning_rate: Positive = 3e-5,
        weight_decay: Share = 0.01,
        warmup: Share = 0.1,
        decay: bool = True,
        seed: int = 0,
        defense: Defense | None = None,
    ) -> None:
        super().__init__(defense)
        self.save_hyperparameters(ignore="defense", logger=False)

    def build(self, texts: Sequence[str], labels: Sequence[str]) -> NeuralClassifier:
        return load_pretrained(self.hparams["name"], labels, self.hparams["max_length"])
