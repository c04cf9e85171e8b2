"""The LSTM and BiLSTM modules."""

from collections.abc import Sequence
from pathlib import Path

import torch

from textward.defenses import Defense
from textward.errors import TextwardError
from textward.lexicons.vectors import read_vectors
from textward.models.neural import NeuralClassifier
from textward.models.recurrent import EMBEDDING_SCALE, Pooling, RecurrentNetwork
from textward.models.vocabulary import Vocabulary
from textward.settings import Count, Positive, Share
from textward.text.privacy import MIN_TEXTS

from .base import ClassifierModule


class RecurrentModule(ClassifierModule):
    """The RAT paper's models: 100-dimensional embeddings and two layers of 100, in one direction or both.

    Args:
        max_length: the window, in tokens. The rest of a text is not read.
        vocabulary_size: the most words to know.
        min_count: how many different training texts must hold a word. The checkpoint lists the words, so a lower
            number lets rare ones, such as names, be read from it.
        vectors: a file of pretrained word vectors to start from.
        warmup: the share of steps over which the learning rate rises.
        decay: whether it then falls in a straight line to zero.
        pooling: over a text's words: max, sum or last.
        embedding_scale: the standard deviation that embeddings start with.
        embedding_boost: their learning rate, as a multiple of `learning_rate`.
    """

    mixed_precision = "cpu"

    def __init__(
        self,
        bidirectional: bool = True,
        embedding_size: Count = 100,
        hidden_size: Count = 100,
        layers: Count = 2,
        dropout: Share = 0.5,
        max_length: Count = 400,
        vocabulary_size: Count = 30_000,
        min_count: Count = MIN_TEXTS,
        vectors: Path | None = None,
        learning_rate: Positive = 4e-3,
        weight_decay: Share = 0.0,
        warmup: Share = 0.0,
        decay: bool = True,
        seed: int = 0,
        pooling: Pooling = "max",
        embedding_scale: Positive = EMBEDDING_SCALE,
        embedding_boost: Positive = 1.0,
        defense: Defense | None = None,
    ) -> None:
        super().__init__(defense)
        # A path among the hyperparameters would stop a checkpoint loading with `weights_only`.
        self.save_hyperparameters(ignore=["vectors", "defense"], logger=False)
        self.vectors = vectors

    def build(self, texts: Sequence[str], labels: Sequence[str]) -> NeuralClassifier:
        settings = self.hparams
        vocabulary = Vocabulary.build(texts, settings["vocabulary_size"], settings["min_count"], settings["max_length"])
        if not vocabulary.words:
            raise TextwardError(
                f"No word occurs in {settings['min_count']} different training texts. Add data, or lower "
                "model.min_count, which lets rarer words be read from the checkpoint."
            )
        shape = ("embedding_size", "hidden_size", "layers", "bidirectional", "dropout", "pooling")
        network = RecurrentNetwork(len(vocabulary), len(labels), **{name: settings[name] for name in shape})
        network.embedding.weight.data *= settings["embedding_scale"] / EMBEDDING_SCALE
        if self.vectors:
            for word, vector in read_vectors(Path(self.vectors), vocabulary.ids).items():
                if len(vector) != settings["embedding_size"]:
                    raise TextwardError(
                        f"The vectors in {self.vectors} have {len(vector)} dimensions. "
                        f"Add model.embedding_size={len(vector)}."
                    )
                network.embedding.weight.data[vocabulary.ids[word]] = torch.from_numpy(vector)
        return NeuralClassifier(network, vocabulary, labels)
