"""Robust density estimation."""

import warnings
from dataclasses import dataclass

import numpy as np
import torch

from textward.data import Split
from textward.detectors.base import Detector, Finding
from textward.errors import TextwardError
from textward.settings import Count, Natural
from textward.text.privacy import MIN_TEXTS, shared_words

_FEWEST = 10  # training texts of a class


def group_means(points: torch.Tensor) -> torch.Tensor:
    """The means of groups of at least `MIN_TEXTS` near points. The most outlying point forms its group first."""
    means = []
    while len(points) >= 2 * MIN_TEXTS:
        outlier = points[(points - points.mean(0)).norm(dim=1).argmax()]
        nearest_first = points[(points - outlier).norm(dim=1).argsort(stable=True)]
        means.append(nearest_first[:MIN_TEXTS].mean(0))
        points = nearest_first[MIN_TEXTS:]
    return torch.stack([*means, points.mean(0)])


@dataclass(kw_only=True, eq=False)
class RDE(Detector):
    """Yoo et al., Findings of ACL 2022.

    The input of the model's last layer is reduced by kernel PCA, and each class gets a Gaussian by minimum covariance
    determinant. The score is the negative log-likelihood under the predicted class's.

    The authors take the raw [CLS] state, which a recurrent model lacks; here each feature is standardised instead, so
    that one kernel width suits any model. They score by Mahalanobis distance, which is this score but for a scale and a
    constant for each class. Their kernel keeps every training text's features, from which a text can be recovered;
    ours keeps only the means of groups of similar texts.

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

        training = training.take(shared_words(training.texts, min_texts=1).values())  # a repeated row is one text
        training = training.sample(self.samples, self.seed)
        sizes = np.bincount(training.labels, minlength=len(self.model.labels))
        if sizes.min() < _FEWEST:
            rarest = self.model.labels[sizes.argmin()]
            raise TextwardError(
                f"rde needs {_FEWEST} different training texts of each class, and {rarest} has {sizes.min()}."
            )
        with self.model.session():
            features = torch.from_numpy(self.model.features(self.model.encode(training.texts))[0])
        centre = features.mean(0)
        scale = features.std(0).clamp(min=1e-6)
        anchors = group_means((features - centre) / scale)
        self._fitted = {"centre": centre, "scale": scale, "anchors": anchors}
        kernel = self._kernel(anchors * scale + centre)
        column = kernel.mean(0)
        values, vectors = torch.linalg.eigh(kernel - column - column[:, None] + column.mean())
        kept = max(1, min(self.components, int(sizes.min()) // 5, int((values > 1e-6 * values[-1]).sum())))
        self._fitted |= {"column": column, "axes": vectors[:, -kept:] / values[-kept:].clamp(min=1e-12).sqrt()}
        reduced = self._reduce(features).numpy()
        labels = np.array(training.labels)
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

    def memory(self) -> dict[str, torch.Tensor]:
        return self._fitted

    def recall(self, memory: dict[str, torch.Tensor]) -> None:
        self._fitted = memory
