"""The Dirichlet Neighborhood Ensemble."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
import torch
from torch import nn

from textward.defenses.lexical import LexicalDefense, word_counts
from textward.defenses.objective import Batch, Objective, with_gradient
from textward.models.neural import NeuralClassifier
from textward.models.smoothed import Smoothed
from textward.models.tokenizer import ID_BYTES, unpack
from textward.settings import Count, Natural, Positive, PositiveShare


@dataclass(frozen=True, kw_only=True)
class DNE(LexicalDefense):
    """Zhou et al., ACL 2021: each word is embedded as a random mixture of its synonyms and their synonyms.

    Training moves each word's weights up the loss, and learns from the first draw and from every step. Inference takes
    a vote over several mixtures of first synonyms alone. The paper's lexicon is `candidates=counterfitted`.

    Unlike the authors', the draws for inference are fixed, so that they cannot mislead an attack. Only words of one
    token are mixed, and rare words are not, since the checkpoint would name them.

    Args:
        alpha: the Dirichlet concentration of a word and its synonyms.
        second_hop: that of their synonyms, as a share of `alpha`.
        width: the most words in a mixture.
        steps, step_size: of the ascent on the weights' logarithms.
        members: of the ensemble. Inference costs this many times as much.
    """

    name = "dne"

    alpha: Positive = 1.0
    second_hop: PositiveShare = 0.5
    width: Count = 64
    steps: Natural = 3
    step_size: Positive = 10.0
    members: Count = 16

    def gammas(self, hops: torch.Tensor) -> torch.Tensor:
        """Draws that, divided by their sum, are Dirichlet."""
        concentration = torch.where(hops == 2, self.alpha * self.second_hop, self.alpha)
        return torch.distributions.Gamma(concentration, 1.0, validate_args=False).sample().clamp(min=1e-30) * (hops > 0)

    def prepare(self, model: NeuralClassifier, texts: Sequence[str]) -> NeuralClassifier:
        model = self.with_synonyms(model)
        counts = word_counts(texts)
        tokenizer = model.tokenizer
        network = Smoothed(model.network, self.width, self.members)
        [unknown] = tokenizer.encode_words([tokenizer.unknown_token])

        @cache
        def token(word: str) -> int | None:
            [row] = tokenizer.encode_words([word])
            return int(unpack([row])[0]) if len(row) == ID_BYTES and row != unknown else None

        near = cache(lambda word: [other for other in self.closest(word, counts) if token(other) is not None])
        neighbours = network.neighbours.numpy()
        hops = network.hops.numpy()
        neighbours[:, 0] = np.arange(len(neighbours))
        hops[:, 0] = 1
        # Words that only an attacker would bring need their mixtures too.
        for word in dict.fromkeys([*counts, *(other for seen in counts for other in near(seen))]):
            if (own := token(word)) is not None:
                found = dict.fromkeys([own, *map(token, near(word))], 1)
                for other in near(word):
                    if len(found) < self.width:
                        found |= {far: 2 for far in map(token, near(other)) if far not in found}
                size = min(len(found), self.width)
                neighbours[own, :size] = list(found)[:size]
                hops[own, :size] = list(found.values())[:size]
        network.draws = self.gammas(torch.arange(3)[:, None].expand_as(network.draws))
        network.draws[:, :, 2] = 0  # the second hop serves only in training
        return NeuralClassifier(network, tokenizer, model.labels)

    def objective(self, model: NeuralClassifier, texts: Sequence[str]) -> Objective:
        assert isinstance(model.network, Smoothed)
        return _Ascent(model.network, self)


@dataclass
class _Ascent(Objective):
    network: Smoothed
    settings: DNE

    def __call__(self, batch: Batch, progress: float) -> tuple[torch.Tensor, torch.Tensor]:
        ids, lengths, labels = batch
        logits: list[torch.Tensor] = []

        def mixture(log_weights: torch.Tensor) -> torch.Tensor:
            weights = log_weights.softmax(2).flatten(0, 1)
            return self.network.mixed(ids.flatten(), weights).view(*ids.shape, -1)

        def loss_at(embedded: torch.Tensor) -> torch.Tensor:
            logits.append(self.network.inner.classify(embedded, ids, lengths))
            return nn.functional.cross_entropy(logits[-1], labels)

        log_weights = self.settings.gammas(self.network.hops[ids]).log()
        losses = []
        for _ in range(self.settings.steps):
            embedded = mixture(log_weights.requires_grad_())
            loss, at_embedded = with_gradient(self.network, embedded, loss_at)
            losses.append(loss)
            [gradient] = torch.autograd.grad(embedded, log_weights, at_embedded, retain_graph=True)
            direction = nn.functional.normalize(gradient, dim=2)  # for each word
            log_weights = log_weights.detach() + self.settings.step_size * direction
        losses.append(loss_at(mixture(log_weights)))
        first_draw, *ascent = losses
        return first_draw + sum(ascent) / max(1, len(ascent)), logits[0]
