"""What a defense is."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

from textward.defenses.objective import Objective
from textward.defenses.perturbation import Perturbation
from textward.defenses.pool import Pool
from textward.models.neural import NeuralClassifier
from textward.settings import Method
from textward.threats.protection import Protect, Protected


@dataclass(frozen=True, kw_only=True)
class Defense(Method):
    """May add a pool of adversarial examples to the training data, perturb texts, or change the model or its loss.

    Args:
        victim: the checkpoint of a plain model, against which the pool and the transfer examples are made.
            Without it, a defended run trains one.
        protect: words that no pool, perturbation or swap may change, or a file of them.
    """

    folders = ("textward.defenses",)
    monitor: ClassVar[str] = "val/accuracy"  # what chooses the checkpoint, unless the user says
    model_defaults: ClassVar[Mapping[str, Any]] = {}  # for those models that have these settings

    victim: str | None = None
    protect: Protect = ()

    @cached_property
    def protected(self) -> Protected:
        return Protected.of(self.protect)

    def pool(self) -> Pool | None:
        return None

    def perturbation(self) -> Perturbation | None:
        return None

    def prepare(self, model: NeuralClassifier, texts: Sequence[str]) -> NeuralClassifier:
        """The model to train and to store, given a new one and the training texts."""
        return model

    def objective(self, model: NeuralClassifier, texts: Sequence[str]) -> Objective:
        return Objective(model.network)

    @property
    def acts(self) -> bool:
        """Whether training differs from plain training."""
        own = any(getattr(type(self), name) is not getattr(Defense, name) for name in ("prepare", "objective"))
        return bool(own or self.model_defaults or self.pool() or self.perturbation())
