"""What every network offers."""

from typing import Any, ClassVar

import torch
from torch import nn


class Head(nn.Linear):
    """The last layer. It works in float32, since logits in bfloat16 would have too few digits to rank edits."""

    def forward(self, input: torch.Tensor) -> torch.Tensor:
        bias = None if self.bias is None else self.bias.float()
        return nn.functional.linear(input.float(), self.weight.float(), bias)


class Network(nn.Module):
    """Maps right-padded ids and their lengths to logits, which do not depend on the padding."""

    kind: ClassVar[str]  # its name in checkpoints
    cpu_batch_tokens: int  # past this, a batch leaves the CPU's cache and runs slower

    @property
    def embedding(self) -> nn.Embedding:
        """The module that embeds the ids. Gradients are taken at its output, batch x tokens x width."""
        raise NotImplementedError

    def classify(self, embedded: torch.Tensor, ids: torch.Tensor, lengths: torch.Tensor) -> torch.Tensor:
        """The rest of the network, after the embedding."""
        raise NotImplementedError

    def forward(self, ids: torch.Tensor, lengths: torch.Tensor) -> torch.Tensor:
        return self.classify(self.embedding(ids), ids, lengths)

    def config(self) -> dict[str, Any]:
        """Plain data from which a checkpoint rebuilds this network."""
        raise NotImplementedError
