"""The job that writes adversarial examples."""

from dataclasses import dataclass
from functools import cached_property

from textward.evaluation.protocol import Audit, Evaluation
from textward.evaluation.record import Record
from textward.runs.audited_model import AuditedModel, ModelSpec
from textward.runs.auditing import AttacksSpec, with_robustness
from textward.runs.cache import LoggedAttacker
from textward.runs.model_job import ModelJob
from textward.runs.weights_and_biases import WandbRun
from textward.settings import Count


@dataclass(frozen=True, kw_only=True)
class AttackSpec(AttacksSpec, ModelSpec):
    """What `attack` takes.

    Args:
        samples: how many texts to attack.
    """

    samples: Count = Evaluation.samples


class AttackJob(ModelJob[AttackSpec]):
    @cached_property
    def audited(self) -> AuditedModel:
        return AuditedModel.load(self.spec, unlabelled_samples=self.spec.samples)

    @property
    def name(self) -> str:
        return "-".join(["attack", self.audited.data_name, *(attack.cls.name for attack in self.spec.attack)])

    def inputs(self) -> dict[str, object]:
        return self.spec.attack_inputs() | super().inputs()

    def work(self, wandb: WandbRun | None) -> Record:
        spec = self.spec
        model = self.audited.model
        attacks = [attack.make() for attack in spec.attack]
        settings = Evaluation(samples=spec.samples, common_samples=0, clean_samples=spec.samples)
        attacker = LoggedAttacker(spec, self.folder)
        audit = Audit(model, self.audited.splits[spec.split], attacks, settings, spec.seed, attacker)
        return with_robustness(self.new_record(), spec, audit, audit.attack(model))
