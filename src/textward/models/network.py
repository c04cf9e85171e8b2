"""What every network offers."""

import torch
from torch import nn

from textward.models.filter import Filter
from textward.storage import Json


class Head(nn.Linear):
    """The last layer. It works in float32, since logits in bfloat16 would have too few digits to rank edits."""

    def forward(self, input: torch.Tensor) -> torch.Tensor:
        bias = None if self.bias is None else self.bias.float()
        return nn.functional.linear(input.float(), self.weight.float(), bias)


class Network(nn.Module):
    """Maps right-padded ids and their lengths to logits, which do not depend on the padding."""

    kind: str  # its name in checkpoints
    cpu_batch_tokens: int  # past this, a batch leaves the CPU's cache and runs slower
    caveats: tuple[str, ...] = ()  # what readers of its robustness figures should know
    independent = False  # whether each logit has a sigmoid of its own, as in a multi-label model

    @property
    def embedding(self) -> nn.Embedding:
        raise NotImplementedError

    def embed(self, ids: torch.Tensor) -> torch.Tensor:
        """A vector for each id. Gradients are taken here."""
        return self.embedding(ids)

    def classify(self, embedded: torch.Tensor, ids: torch.Tensor, lengths: torch.Tensor) -> torch.Tensor:
        """The rest of the network, after the embedding."""
        raise NotImplementedError

    def forward(self, ids: torch.Tensor, lengths: torch.Tensor) -> torch.Tensor:
        return self.classify(self.embed(ids), ids, lengths)

    def config(self) -> Json:
        """Plain data from which a checkpoint rebuilds this network."""
        raise NotImplementedError


@torch.enable_grad()
def gradients(
    network: Network, ids: torch.Tensor, lengths: torch.Tensor, labels: torch.Tensor, filter: Filter | None = None
) -> tuple[torch.Tensor, torch.Tensor]:
    """The gradient of the log-odds against each label, at the embeddings, and the logits."""
    embedded = network.embed(ids).detach().requires_grad_()
    logits = network.classify(embedded, ids, lengths).float()
    if filter:
        logits = filter.two_logits(logits)
    own = labels[:, None]
    log_odds = logits.scatter(1, own, -torch.inf).logsumexp(1) - logits.gather(1, own)[:, 0]
    return torch.autograd.grad(log_odds.sum(), embedded)[0].float(), logits.detach()


def word_vectors(network: Network, pieces: torch.Tensor, lengths: torch.Tensor) -> torch.Tensor:
    """A vector for each word, given the words' pieces end to end: the mean of those pieces' vectors."""
    vectors = network.embed(pieces)
    return (
        vectors if len(pieces) == len(lengths) else torch.segment_reduce(vectors, "mean", lengths=lengths, unsafe=True)
    )
