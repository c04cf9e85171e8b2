"""The LSTM and BiLSTM networks."""

from typing import Literal

import torch
from torch import nn

from textward.models.devices import cpu_has_bfloat16
from textward.models.network import Head, Network
from textward.models.vocabulary import PAD, UNKNOWN
from textward.storage import Json

Pooling = Literal["max", "sum", "last"]
EMBEDDING_SCALE = 0.1
_FEWEST_SHARING, _SHARED_STEPS = 8, 16


def _rounded_up(steps: int) -> int:
    """One of eight lengths in each doubling. The CPU compiles and keeps a kernel for every shape that it meets."""
    unit = 1 << max(0, steps.bit_length() - 4)
    return -(-steps // unit) * unit


def _common_start(ids: torch.Tensor) -> int:
    """For how many steps all the rows are alike, if enough to be worth reading once. Rounded, to keep shapes few."""
    if ids.shape[1] < _FEWEST_SHARING:
        return 0
    alike = int((ids[:-1] == ids[:-1, :1]).all(1).cumprod(0).sum())
    return alike - alike % _SHARED_STEPS


def _read(lstm: nn.Module, states: torch.Tensor, common: int) -> torch.Tensor:
    """The outputs of `lstm`, whose first `common` steps are the same in every row."""
    if states.is_cpu and torch.is_autocast_enabled("cpu") and not cpu_has_bfloat16():
        with torch.autocast("cpu", enabled=False):  # oneDNN has no LSTM in bfloat16 for many such CPUs
            return _read(lstm, states.float(), common)
    if not common:
        return lstm(states)[0]
    start, memory = lstm(states[:common, :1])
    rest, _ = lstm(states[common:], tuple(part.repeat(1, states.shape[1], 1) for part in memory))
    return torch.cat([start.expand(-1, states.shape[1], -1), rest])


class RecurrentNetwork(Network):
    """Embeddings, stacked LSTM layers, pooling over time, and a linear layer.

    `max` pooling lets one word decide a feature. `sum` adds up all the words, and divides by the root of their number.
    `last` takes each direction's final state.

    Each direction of each layer is its own `nn.LSTM` over a dense batch, with rows reversed within their
    length for the backward one. Padding then always comes last and cannot reach a real position, and the
    CPU keeps the fused kernel that a `PackedSequence` would leave.

    An attack's batch holds variants of one text. What they begin with, the first layer reads only once, and so
    too what they end with. In one direction, every layer does.
    """

    kind = "recurrent"
    cpu_batch_tokens = 4096

    def __init__(
        self,
        vocabulary_size: int,
        classes: int,
        embedding_size: int,
        hidden_size: int,
        layers: int,
        bidirectional: bool,
        dropout: float,
        pooling: Pooling = "max",
    ) -> None:
        super().__init__()
        self._config: Json = {
            "vocabulary_size": vocabulary_size,
            "classes": classes,
            "embedding_size": embedding_size,
            "hidden_size": hidden_size,
            "layers": layers,
            "bidirectional": bidirectional,
            "dropout": dropout,
            "pooling": pooling,
        }
        self.words = nn.Embedding(vocabulary_size, embedding_size, padding_idx=PAD)
        nn.init.normal_(self.words.weight, std=EMBEDDING_SCALE)
        width = hidden_size * (2 if bidirectional else 1)
        inputs = [embedding_size] + [width] * (layers - 1)
        self.forwards = nn.ModuleList(nn.LSTM(size, hidden_size) for size in inputs)
        self.backwards = nn.ModuleList(nn.LSTM(size, hidden_size) for size in inputs if bidirectional)
        self.dropout = nn.Dropout(dropout)
        self.head = Head(width, classes)

    @property
    def embedding(self) -> nn.Embedding:
        return self.words

    def config(self) -> Json:
        return dict(self._config)

    def add_words(self, count: int) -> None:
        """Give `count` more ids an embedding, at first that of an unknown word."""
        weight = self.words.weight.detach()
        wider = torch.cat([weight, weight[UNKNOWN].expand(count, -1)])
        self.words = nn.Embedding.from_pretrained(wider, freeze=False, padding_idx=PAD)
        self._config["vocabulary_size"] += count

    def forward(self, ids: torch.Tensor, lengths: torch.Tensor) -> torch.Tensor:
        # On a GPU the rows run side by side, and comparing them would make the host wait.
        return self.classify(self.embed(ids), ids, lengths, share=ids.is_cpu and not self.training)

    def classify(
        self, embedded: torch.Tensor, ids: torch.Tensor, lengths: torch.Tensor, share: bool = False
    ) -> torch.Tensor:
        """With `share`, equal ids must have equal vectors."""
        batch = len(ids)
        steps = _rounded_up(ids.shape[1])
        step = torch.arange(steps, device=ids.device)[:, None]
        real = step < lengths
        mirrored = torch.where(real, lengths - 1 - step, step) * batch + torch.arange(batch, device=ids.device)

        def reverse(states: torch.Tensor) -> torch.Tensor:
            return states.flatten(0, 1).index_select(0, mirrored.flatten()).view(steps, batch, -1)

        states = nn.functional.pad(self.dropout(embedded).transpose(0, 1), (0, 0, 0, 0, 0, steps - ids.shape[1]))
        start = _common_start(ids.T) if share else 0
        end = _common_start(ids.T.flatten()[mirrored[: ids.shape[1]]]) if share and self.backwards else 0
        for layer, forwards in enumerate(self.forwards):
            outputs = [_read(forwards, states, start)]
            if self.backwards:
                outputs.append(_read(self.backwards[layer], reverse(states), end))
                start = end = 0
            if layer + 1 < len(self.forwards):
                states = torch.cat([outputs[0], *map(reverse, outputs[1:])], dim=2)
        # Order does not matter to pooling, so the last backward outputs stay reversed.
        if self._config["pooling"] == "last":
            finals = [output[lengths - 1, torch.arange(batch, device=ids.device)] for output in outputs]
            return self.head(self.dropout(torch.cat(finals, dim=1)))
        kept = real.to(outputs[0].dtype)[:, :, None]
        if self._config["pooling"] == "sum":
            sums = torch.cat([(output * kept).sum(0) for output in outputs], dim=1)
            return self.head(sums.float() * lengths[:, None].float().rsqrt())
        # LSTM outputs lie in (-1, 1), so padding lowered by 2 is never the maximum.
        lowered = (1 - kept) * 2
        return self.head(self.dropout(torch.cat([(output - lowered).amax(0) for output in outputs], dim=1)))
