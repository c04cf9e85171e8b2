"""DNE's network: an ensemble over mixtures of each token's embedding with its synonyms'."""

import torch
from torch import nn

from textward.models.network import Network
from textward.storage import Json

_DRAWS = 251  # for each member. Tokens share them, by their ids, to keep checkpoints small.
_SHARPNESS = 3  # of the vote


class Smoothed(Network):
    """The members' Dirichlet draws are made once for each token, and stored.

    Drawn afresh for each query or each text, the noise would hide which edits help, and so flatter the model.
    """

    neighbours: torch.Tensor  # ids x width: each id, then those that it is mixed with
    hops: torch.Tensor  # ids x width: 1 for the id and its synonyms, 2 for theirs, 0 for an empty place
    draws: torch.Tensor  # members x _DRAWS x hops x width, from gamma distributions

    caveats = (
        "The model is a DNE ensemble, which is random as published. Its noise is fixed here, so that it cannot mislead "
        "the attacks.",
    )

    def __init__(self, inner: Network, width: int, members: int) -> None:
        super().__init__()
        self.inner = inner
        self.kind = inner.kind
        self.cpu_batch_tokens = max(1, inner.cpu_batch_tokens // members)
        self.members = members
        self._shape = {"width": width, "members": members}
        ids = inner.embedding.num_embeddings
        self.register_buffer("neighbours", torch.zeros(ids, width, dtype=torch.int32))
        self.register_buffer("hops", torch.zeros(ids, width, dtype=torch.uint8))
        self.register_buffer("draws", torch.zeros(members, _DRAWS, 3, width))

    @property
    def embedding(self) -> nn.Embedding:
        return self.inner.embedding

    def config(self) -> Json:
        return self.inner.config() | {"smoothing": self._shape}

    def mixed(self, ids: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
        """The vectors of a flat list of ids, given each one's weights over its neighbours."""
        used = weights > 0
        distinct, places = self.neighbours[ids][used].long().unique(return_inverse=True)
        vectors = self.inner.embed(distinct)
        counts = used.sum(1)
        return nn.functional.embedding_bag(
            places, vectors, counts.cumsum(0) - counts, mode="sum", per_sample_weights=weights[used].to(vectors.dtype)
        )

    def _weights(self, ids: torch.Tensor) -> torch.Tensor:
        """Members x ids x width."""
        places = torch.arange(self.hops.shape[1], device=ids.device)
        drawn = self.draws[:, ids[:, None] % _DRAWS, self.hops[ids].long(), places].float()
        return drawn / drawn.sum(2, keepdim=True)

    def embed(self, ids: torch.Tensor) -> torch.Tensor:
        """The members' mean."""
        distinct, places = ids.unique(return_inverse=True)
        return self.mixed(distinct, self._weights(distinct).mean(0))[places]

    def classify(self, embedded: torch.Tensor, ids: torch.Tensor, lengths: torch.Tensor) -> torch.Tensor:
        members = len(self.draws)
        distinct, places = ids.unique(return_inverse=True)
        own = self.mixed(distinct.repeat(members), self._weights(distinct).flatten(0, 1)).view(
            members, len(distinct), -1
        )
        spread = (embedded + (own - own.mean(0))[:, places]).flatten(0, 1)
        logits = self.inner.classify(spread, ids.repeat(members, 1), lengths.repeat(members))
        log_proba = logits.float().log_softmax(1).view(members, len(ids), -1)
        # A member's vote grows with the lead of its first class over the others (CBW-D).
        proba = log_proba.exp()
        votes = ((proba.amax(2, keepdim=True) - proba) ** _SHARPNESS).sum(2, keepdim=True) + 1e-12
        return (log_proba + (votes / votes.sum(0)).log()).logsumexp(0)
