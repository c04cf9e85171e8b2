"""Small models and data that the tests share."""

import numpy as np
import pyarrow
import torch
from lightning import Trainer
from pyarrow import parquet

import textward
from textward.models.neural import NeuralClassifier
from textward.models.recurrent import RecurrentNetwork
from textward.models.vocabulary import Vocabulary
from textward.text.scanner import fold, tokens

LABELS = ["negative", "positive"]
SMALL = {"embedding_size": 16, "hidden_size": 16, "layers": 1, "learning_rate": 0.02}


def bag_of_words(weights, bias=0.0, calls=None):
    """A black box whose log-odds for `positive` are a sum of word weights, so that tests can work them out."""

    def predict(texts):
        if calls is not None:
            calls.extend(texts)
        odds = np.array([bias + sum(weights.get(fold(token), 0) for token in tokens(text)) for text in texts])
        return np.stack([1 / (1 + np.exp(odds)), 1 / (1 + np.exp(-odds))], axis=1)

    return textward.from_callable(predict, LABELS)


def untrained(texts, max_length=50, bidirectional=True, labels=LABELS):
    torch.manual_seed(0)
    vocabulary = Vocabulary.build(texts, 1000, 1, max_length)
    return NeuralClassifier(
        RecurrentNetwork(len(vocabulary), len(labels), 8, 8, 2, bidirectional, 0.3), vocabulary, labels
    )


def quiet_trainer(**settings):
    quiet = {
        "logger": False,
        "enable_checkpointing": False,
        "enable_progress_bar": False,
        "enable_model_summary": False,
    }
    return Trainer(**{"accelerator": "cpu", "max_epochs": 2} | quiet | settings)


def write_splits(folder, **splits):
    folder.mkdir(parents=True, exist_ok=True)
    for name, split in splits.items():
        parquet.write_table(pyarrow.table({"text": split.texts, "label": split.labels}), folder / f"{name}.parquet")


def same_weights(first, second):
    first, second = first.network.state_dict(), second.network.state_dict()
    return first.keys() == second.keys() and all(torch.equal(first[name], second[name]) for name in first)
