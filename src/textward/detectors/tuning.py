"""A small pretrained model that a detector fine-tunes, and then carries whole in the checkpoint."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from random import Random
from typing import Any, Self, TypedDict

import torch
from torch import nn

from textward.models import Classifier
from textward.models.devices import cpu_has_bfloat16
from textward.models.pretrained import fetch
from textward.models.subword import Subwords
from textward.models.tokenizer import Row, pad
from textward.models.transformer import config_of, make_config
from textward.progress import progress_bar
from textward.storage import Json
from textward.text import Document

_PASSAGE = 64  # words
_BATCH = 16
_NEW_RATE = 1e-2  # for weights that start from nothing, which at a fine-tuning rate would barely move


def passages(document: Document, visible: int) -> list[tuple[int, int]]:
    """Spans that cut the part of a text that the model sees into stretches of a few dozen words."""
    starts = [document.start, *(document.spans[index][0] for index in range(_PASSAGE, visible, _PASSAGE))]
    end = document.spans[visible][0] if visible < len(document.words) else len(document.text)
    return list(zip(starts, [*starts[1:], end], strict=True))


class Weights(TypedDict):
    config: Json
    weights: dict[str, torch.Tensor]
    tokenizer: Json


@dataclass(frozen=True)
class Tuned:
    network: Any
    tokenizer: Subwords

    @staticmethod
    @contextmanager
    def seeded(seed: int) -> Iterator[None]:
        """A block that can train, even inside a trainer's validation, and that leaves the random state alone."""
        with torch.random.fork_rng(), torch.inference_mode(False), torch.enable_grad():
            torch.manual_seed(seed)
            yield

    @classmethod
    def pretrained(cls, name: str, auto_class: str, beside: Classifier) -> Self:
        network, tokenizer, _ = fetch(name, auto_class)
        return cls(network.to(beside.device), tokenizer)

    @classmethod
    def from_state(cls, state: Weights, auto_class: str, beside: Classifier) -> Self:
        import transformers

        with cls.seeded(0):
            network = getattr(transformers, auto_class).from_config(
                make_config(state["config"]), trust_remote_code=False
            )
        network.float().load_state_dict(state["weights"])
        return cls(network.to(beside.device).eval(), Subwords(**state["tokenizer"]))

    def state(self) -> Weights:
        weights = {name: weight.cpu() for name, weight in self.network.state_dict().items()}
        return {"config": config_of(self.network), "weights": weights, "tokenizer": self.tokenizer.state()}

    def inputs(self, rows: Sequence[Row]) -> dict[str, torch.Tensor]:
        ids, lengths = (part.to(self.network.device) for part in pad(rows, self.tokenizer.pad_id))
        return {
            "input_ids": ids,
            "attention_mask": (torch.arange(ids.shape[1], device=ids.device) < lengths[:, None]).long(),
        }

    def train[T](
        self,
        examples: Sequence[T],
        loss: Callable[[Sequence[T]], torch.Tensor],
        rate: float,
        epochs: int,
        progress: str | None,
        extra: Sequence[nn.Parameter] = (),
    ) -> None:
        """AdamW with a falling rate, on batches of neighbouring `examples`, which should be in order of length."""
        batches = [examples[start : start + _BATCH] for start in range(0, len(examples), _BATCH)] * epochs
        Random(torch.initial_seed()).shuffle(batches)
        optimizer = torch.optim.AdamW(
            [{"params": self.network.parameters()}, {"params": extra, "lr": _NEW_RATE}], rate, fused=True
        )
        schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, len(batches))
        mixed = self.network.device.type == "cpu" and cpu_has_bfloat16()
        self.network.train()
        with progress_bar(progress, len(examples) * epochs) as bar:
            for batch in batches:
                with torch.autocast("cpu", enabled=mixed):
                    value = loss(batch)
                optimizer.zero_grad()
                value.backward()
                optimizer.step()
                schedule.step()
                bar.update(len(batch))
        optimizer.zero_grad()
        self.network.eval()
