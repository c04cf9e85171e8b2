"""The baselines for what TextAttack does not do: the code that one would write from PyTorch's tutorials."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import torch
from lightning import LightningModule, Trainer
from torch import nn
from torch.nn.utils import rnn
from torch.utils.data import DataLoader

from textward.data import Split

BATCH, WINDOW = 32, 400
QUIET = {"logger": False, "enable_checkpointing": False, "enable_progress_bar": False, "enable_model_summary": False}


def _words(text: str) -> list[str]:
    return re.findall(r"[\w']+", text.lower())[:WINDOW]


class Packed(LightningModule):
    """A network of the default shape, on shuffled, packed batches in float32."""

    def __init__(self, train: Split, bidirectional: bool = True) -> None:
        super().__init__()
        counts = Counter(word for text in train.texts for word in _words(text))
        self.ids = {word: number for number, (word, count) in enumerate(counts.most_common(30_000), 2) if count > 1}
        self.embedding, self.dropout = nn.Embedding(len(self.ids) + 2, 100), nn.Dropout(0.5)
        self.lstm = nn.LSTM(100, 100, 2, batch_first=True, bidirectional=bidirectional)
        self.head = nn.Linear(100 * (1 + bidirectional), max(train.labels) + 1)

    def encode(self, text: str) -> torch.Tensor:
        return torch.tensor([self.ids.get(word, 1) for word in _words(text)] or [0])

    def forward(self, rows: Sequence[torch.Tensor]) -> torch.Tensor:
        embedded = self.dropout(self.embedding(rnn.pad_sequence(list(rows), batch_first=True).to(self.device)))
        packed = rnn.pack_padded_sequence(embedded, [len(row) for row in rows], batch_first=True, enforce_sorted=False)
        states, _ = rnn.pad_packed_sequence(self.lstm(packed)[0], batch_first=True, padding_value=-1)
        return self.head(self.dropout(states.amax(1)))

    def training_step(self, batch: Any, batch_idx: int) -> torch.Tensor:
        rows, labels = zip(*batch, strict=True)
        return nn.functional.cross_entropy(self(rows), torch.tensor(labels, device=self.device))

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.AdamW(self.parameters(), 4e-3)

    @torch.no_grad()
    def predict(self, texts: Sequence[str]) -> torch.Tensor:
        self.eval()
        return torch.cat([self(list(map(self.encode, texts[at : at + BATCH]))) for at in range(0, len(texts), BATCH)])


def delete_each_word(predict: Callable[[Sequence[str]], torch.Tensor], texts: Sequence[str]) -> None:
    """The queries that TextDefense needs."""
    for words in map(_words, texts):
        predict([" ".join(words[:at] + words[at + 1 :]) for at in range(len(words) + 1)]).cpu()


def packed_epoch(train: Split, bidirectional: bool = True) -> None:
    module = Packed(train, bidirectional)
    rows = list(zip(map(module.encode, train.texts), train.labels, strict=True))
    Trainer(max_epochs=1, accelerator="cpu", **QUIET).fit(module, DataLoader(rows, BATCH, True, collate_fn=list))


def _transformer(name: str, classes: int, device: str) -> tuple[Any, Callable[[Sequence[str]], Any]]:
    """The model, in float32, and what pads a batch to its longest text."""
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    encode = partial(AutoTokenizer.from_pretrained(name), padding=True, truncation=True, max_length=256)
    model = AutoModelForSequenceClassification.from_pretrained(name, num_labels=classes)
    return model.to(device), lambda texts: encode(list(texts), return_tensors="pt").to(device)


def transformer_epoch(name: str, train: Split, rate: float = 3e-4, device: str = "cpu") -> None:
    model, encode = _transformer(name, max(train.labels) + 1, device)
    optimizer = torch.optim.AdamW(model.train().parameters(), rate)
    for texts, labels in DataLoader(list(zip(train.texts, train.labels, strict=True)), BATCH, True):
        optimizer.zero_grad()
        model(**encode(texts), labels=labels.to(device)).loss.backward()
        optimizer.step()


def transformer_predictor(name: str, device: str = "cpu") -> Callable[[Sequence[str]], torch.Tensor]:
    model, encode = _transformer(name, 2, device)
    return torch.no_grad()(lambda texts: torch.cat([model(**encode(b)).logits for b in DataLoader(texts, BATCH)]))
