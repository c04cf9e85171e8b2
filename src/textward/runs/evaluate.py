"""The job that evaluates a trained model."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from textward import api
from textward.data import as_labels
from textward.errors import TextwardError
from textward.evaluation.record import Record
from textward.models import Classifier
from textward.runs.audited_model import ModelSpec, load_peer
from textward.runs.auditing import AuditSpec, Peers, audited
from textward.runs.model_job import ModelJob
from textward.runs.weights_and_biases import WandbRun


@dataclass(frozen=True, kw_only=True)
class EvaluateSpec(AuditSpec, ModelSpec):
    """What `evaluate` takes.

    Args:
        victim: a plain model's checkpoint. Examples that fool it give transfer accuracy.
        control: another plain model's, which shows what transfer accuracy is with no defense.
        adversarial: an attack log, ours or TextAttack's, whose examples to try on the model too.
    """

    victim: str | None = None
    control: str | None = None
    adversarial: Path | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.control and not (self.victim or self.adversarial):
            raise TextwardError("A control is for transfer accuracy. Add victim=CKPT.")
        if self.detect_transfer and not self.victim:
            raise TextwardError("detect_transfer needs examples made against another model. Add victim=CKPT.")


class EvaluateJob(ModelJob[EvaluateSpec]):
    @property
    def name(self) -> str:
        return f"evaluate-{self.audited.data_name}"

    @cached_property
    def peers(self) -> Peers:
        spec = self.spec
        model = self.audited.model
        victim: Classifier | None = load_peer(spec.victim, "victim", model.labels, spec.device, model.filter)
        if victim is not None and victim.fingerprint() == model.fingerprint():
            victim = model  # so that it is attacked once
        imported = api.read_attacks(spec.adversarial) if spec.adversarial else []
        if spec.adversarial and not imported:
            raise TextwardError(f"{spec.adversarial} holds no results.")
        as_labels([result.label for result in imported], model.labels, "Result {} of the adversarial file", 1)
        return Peers(victim, load_peer(spec.control, "control", model.labels, spec.device, model.filter), imported)

    def inputs(self) -> dict[str, object]:
        peers = {"victim": self.peers.victim, "control": self.peers.control}
        return self.spec.attack_inputs() | super().inputs() | peers

    def work(self, wandb: WandbRun | None) -> Record:
        model = self.audited.model
        record, _ = audited(self.new_record(), self.spec, self.folder, model, self.audited.splits, self.peers)
        return record
