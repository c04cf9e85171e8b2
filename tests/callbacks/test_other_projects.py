import re
import zlib
from pathlib import Path

import pytest
import torch
from helpers import quiet_trainer
from lightning import LightningModule
from torch import nn
from torch.utils.data import DataLoader

from textward import TextwardError
from textward.callbacks import AttackCallback


class HashedWords(LightningModule):
    """Knows nothing of textward, and has no validation loop."""

    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.words, self.dropout = nn.EmbeddingBag(2**14, 2, mode="sum"), nn.Dropout(0.1)
        nn.init.zeros_(self.words.weight)

    def forward(self, texts):
        ids = [torch.tensor([zlib.crc32(word.encode()) % 2**14 for word in text.split()]).long() for text in texts]
        return self.dropout(self.words(torch.cat(ids), torch.tensor([0, *map(len, ids[:-1])]).cumsum(0)))

    def training_step(self, batch, _):
        return nn.functional.cross_entropy(self(batch[0]), batch[1])

    def configure_optimizers(self):
        return torch.optim.Adam(self.parameters(), 0.02)


def test_the_example_in_the_docs(mr):
    page = (Path(__file__).parents[2] / "docs/python.md").read_text(encoding="utf-8")
    [example] = [code for code in re.findall(r"```python\n(.*?)```", page, re.DOTALL) if "texts=val_texts" in code]
    loader = DataLoader(list(zip(mr["train"].texts, mr["train"].labels, strict=True)), 256, shuffle=True)
    names = {"module": HashedWords(), "val_texts": mr["validation"].texts, "val_labels": mr["validation"].labels}
    names |= {"Trainer": quiet_trainer, "loader": loader}
    exec(example, names)
    logged = names["trainer"].callback_metrics
    assert logged["attack/pwws/success_rate"] > 0.5
    assert logged["detect/msp/auc"] > 0.6
    alone = HashedWords()
    quiet_trainer().fit(alone, loader)
    assert torch.equal(alone.words.weight, names["module"].words.weight)


def test_a_missing_model_is_named_before_training(mr):
    with pytest.raises(TextwardError, match="from_callable"):
        quiet_trainer(callbacks=[AttackCallback()]).fit(HashedWords(), DataLoader([("a", 0)]))
