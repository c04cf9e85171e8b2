"""The evaluation that `train` ends with and `evaluate` runs alone."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from textward.attacks import Attack
from textward.commands.config import RunOptions
from textward.commands.stages import Cache, LoggedAttacker
from textward.data import Split
from textward.detectors import Detector
from textward.errors import TextwardError
from textward.evaluation.protocol import Audit, Evaluation
from textward.models import Classifier
from textward.settings import Component, Spec


@dataclass(frozen=True, kw_only=True)
class AuditOptions(Evaluation, RunOptions):
    """What an evaluation takes.

    Args:
        transfer_attack: more attacks to run on the victim alone, for transfer accuracy.
    """

    transfer_attack: Spec = ()


def choose_attacks(config: Mapping[str, Any]) -> list[Component[Attack]]:
    attacks = Attack.choose(config["attack"], "attack.")
    if not attacks:
        raise TextwardError("Name at least one attack, as in attack=pwws.")
    return attacks


@dataclass(frozen=True)
class Auditor:
    options: AuditOptions
    attacks: list[Component[Attack]]
    detectors: list[Component[Detector]]
    transfer_attacks: list[Component[Attack]]

    @classmethod
    def of(cls, options: AuditOptions, config: Mapping[str, Any]) -> "Auditor":
        detectors = Detector.choose(config["detector"], "detector.")
        transfer_attacks = Attack.choose(options.transfer_attack, "transfer_attack.")
        return cls(options, choose_attacks(config), detectors, transfer_attacks)

    def describe(self) -> dict[str, Any]:
        return {"attack": self.attacks, "detector": self.detectors, "transfer_attack": self.transfer_attacks}

    def run(
        self,
        folder: Path,
        model: Classifier,
        split: Split,
        validation: Split | None,
        victim: Classifier | None,
        control: Classifier | None,
    ) -> dict[str, Any]:
        """The figures of a record. Detectors' thresholds are set on `validation`, unless that is `split` itself."""
        seed = self.options.seed
        attacker = LoggedAttacker(folder, seed, Cache(self.options.cache_dir), victim)
        audit = Audit(model, split, [attack.make() for attack in self.attacks], self.options, seed, attacker)
        figures = audit.robustness()
        if victim is not None:
            figures |= audit.transfer(victim, control, [attack.make() for attack in self.transfer_attacks])
        if self.detectors:
            detectors = [detector.make(model=model) for detector in self.detectors]
            figures |= audit.detection(detectors, None if validation is split else validation)
        return figures
