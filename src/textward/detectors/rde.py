"""Robust density estimation."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from textward.data import Split
from textward.detectors.base import Detector, Finding
from textward.errors import TextwardError
from textward.settings import Count, Natural

_FEWEST = 10  # training texts of a class


@dataclass(kw_only=True, eq=False)
class RDE(Detector):
    """Yoo et al., Findings of ACL 2022.

    The input of the model's last layer is reduced by kernel PCA, and each class gets a Gaussian by minimum covariance
    determinant. The score is the negative log-likelihood under the predicted class's.

    Args:
        samples: how many training texts to fit on. The paper has 8,000; time grows with the cube.
        components: at most this many, and a fifth of the texts in the smallest class.
    """

    learns = True

    samples: Count = 2000
    components: Count = 100
    seed: Natural = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.model.has_gradients:
            raise TextwardError("rde needs the model's features, which a black box does not give. Use restore.")

    def learn(self, training: Split, progress: str | None) -> None:
        from sklearn.covariance import MinCovDet

        training = training.sample(self.samples, self.seed)
        sizes = np.bincount(training.labels, minlength=len(self.model.labels))
        if sizes.min() < _FEWEST:
            rarest = self.model.labels[sizes.argmin()]
            raise TextwardError(f"rde needs {_FEWEST} training texts of each class, and {rarest} has {sizes.min()}.")
        with self.model.session():
            features = torch.from_numpy(self.model.features(self.model.encode(training.texts))[0])
        centre, scale = features.mean(0), features.std(0).clamp(min=1e-6)
        self._fitted = {"centre": centre, "scale": scale, "anchors": (features - centre) / scale}
        kernel = self._kernel(features)
        column = kernel.mean(0)
        values, vectors = torch.linalg.eigh(kernel - column - column[:, None] + column.mean())
        kept = max(1, min(self.components, int(sizes.min()) // 5, int((values > 1e-6 * values[-1]).sum())))
        self._fitted |= {"column": column, "axes": vectors[:, -kept:] / values[-kept:].clamp(min=1e-12).sqrt()}
        reduced, labels = self._reduce(features).numpy(), np.array(training.labels)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of determinants, at every step of its search
            fits = [MinCovDet(random_state=self.seed).fit(reduced[labels == label]) for label in range(len(sizes))]
        covariances = torch.from_numpy(np.stack([fit.covariance_ for fit in fits])) + 1e-10 * torch.eye(kept)
        self._fitted |= {
            "means": torch.from_numpy(np.stack([fit.location_ for fit in fits])),
            "covariances": covariances,
        }

    def _kernel(self, features: torch.Tensor) -> torch.Tensor:
        standard = (features - self._fitted["centre"]) / self._fitted["scale"]
        return (-torch.cdist(standard.double(), self._fitted["anchors"].double()).square() / features.shape[1]).exp()

    def _reduce(self, features: torch.Tensor) -> torch.Tensor:
        kernel = self._kernel(features) - self._fitted["column"]
        return (kernel - kernel.mean(1, keepdim=True)) @ self._fitted["axes"]

    def inspect_batch(self, texts: list[str]) -> list[Finding]:
        features, predictions = map(torch.from_numpy, self.model.features(self.model.encode(texts)))
        gaussians = torch.distributions.MultivariateNormal(
            self._fitted["means"], self._fitted["covariances"], validate_args=False
        )
        likelihoods = gaussians.log_prob(self._reduce(features)[:, None]).gather(1, predictions[:, None])[:, 0]
        return list(map(Finding, (-likelihoods).tolist()))

    def memory(self) -> dict[str, Any]:
        return self._fitted

    def recall(self, memory: dict[str, Any]) -> None:
        self._fitted = memory
