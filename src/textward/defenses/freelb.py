"""Free Large-Batch adversarial training."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import nn

from textward.defenses.base import Defense
from textward.defenses.objective import Batch, Objective, unit_rows, with_gradient
from textward.models.neural import NeuralClassifier
from textward.settings import Count, Positive


@dataclass(frozen=True, kw_only=True)
class FreeLB(Defense):
    """Zhu et al., ICLR 2020: ascend the loss in embedding space, and train on the mean of every step's gradient.

    As in the paper, all of a batch's steps share one dropout mask.

    Args:
        steps: how many points of the ascent are trained on.
        radius: the most that a text's embeddings move, as a Frobenius norm. They start at random within it.
        step_size: as a share of `radius`.
    """

    name = "freelb"

    steps: Count = 3
    radius: Positive = 0.5
    step_size: Positive = 0.4

    def objective(self, model: NeuralClassifier, texts: Sequence[str]) -> Objective:
        return _Ascent(model.network, self)


@dataclass
class _Ascent(Objective):
    settings: FreeLB

    def __call__(self, batch: Batch, progress: float) -> tuple[torch.Tensor, torch.Tensor]:
        ids, lengths, labels = batch
        radius = self.settings.radius
        embedded = self.network.embed(ids)
        real = (torch.arange(ids.shape[1], device=ids.device) < lengths[:, None])[:, :, None]
        shift = torch.empty_like(embedded).uniform_(-radius, radius) * real
        shift = shift / (lengths * embedded.shape[2]).sqrt()[:, None, None]
        logits, losses = [], []

        def loss_at(point: torch.Tensor) -> torch.Tensor:
            logits.append(self.network.classify(point, ids, lengths))
            return nn.functional.cross_entropy(logits[-1], labels)

        for _ in range(self.settings.steps - 1):
            with torch.random.fork_rng([ids.device] if ids.is_cuda else []):  # so the next step draws the same dropout
                loss, gradient = with_gradient(self.network, embedded + shift, loss_at)
            losses.append(loss)
            shift = (shift + self.settings.step_size * radius * unit_rows(gradient * real)).renorm(2, 0, radius)
        return torch.stack([*losses, loss_at(embedded + shift)]).mean(), logits[0]
