"""Training losses."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import nn

from textward.models.network import Network

Batch = Sequence[torch.Tensor]  # ids, lengths, labels

_FLOAT16_SCALE = 1024  # the trainer scales only its own backward pass, and small gradients would round to zero


@dataclass
class Objective:
    """Cross-entropy. A defense that trains on something else subclasses it."""

    network: Network

    def __call__(self, batch: Batch, progress: float) -> tuple[torch.Tensor, torch.Tensor]:
        """The loss, and the logits that count for training accuracy. `progress` is the share of training done."""
        ids, lengths, labels = batch
        logits = self.network(ids, lengths)
        return nn.functional.cross_entropy(logits, labels), logits

    def validate(self, batch: Batch, logits: torch.Tensor) -> dict[str, torch.Tensor]:
        """More validation metrics, as means over the batch."""
        return {}


class _Known(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, value: torch.Tensor, gradients: Sequence[Any], *inputs: torch.Tensor) -> torch.Tensor:
        context.gradients = gradients
        return value.clone()

    @staticmethod
    def backward(context: Any, scale: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        return None, None, *(None if gradient is None else gradient * scale for gradient in context.gradients)


def with_gradient(
    network: Network, embedded: torch.Tensor, loss_at: Callable[[torch.Tensor], torch.Tensor]
) -> tuple[torch.Tensor, torch.Tensor]:
    """A loss and its gradient at `embedded`, from one backward pass, which the trainer's own then reuses."""
    point = embedded.detach().requires_grad_()
    weights = [p for p in network.parameters() if p.requires_grad]
    loss = loss_at(point)
    device = embedded.device.type
    in_float16 = torch.is_autocast_enabled(device) and torch.get_autocast_dtype(device) == torch.float16
    scale = _FLOAT16_SCALE if in_float16 else 1
    gradients: Any = torch.autograd.grad(loss * scale, [point, *weights], allow_unused=True)
    if in_float16:
        gradients = [None if gradient is None else gradient / scale for gradient in gradients]
    used = [(tensor, found) for tensor, found in zip([embedded, *weights], gradients, strict=True) if found is not None]
    return _Known.apply(loss.detach(), [found for _, found in used], *(tensor for tensor, _ in used)), gradients[0]


def unit_rows(values: torch.Tensor) -> torch.Tensor:
    """Each text's values, scaled to a Euclidean norm of 1."""
    return nn.functional.normalize(values.flatten(1).float(), eps=1e-30).view_as(values)
