"""The evaluation that `train` ends with and `evaluate` runs alone."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from textward import api
from textward.attacks import Attack
from textward.attacks.results import Results
from textward.data import Split
from textward.detectors import Detector, stored
from textward.detectors.msp import MSP
from textward.errors import TextwardError
from textward.evaluation.detector_audit import DetectorAudit
from textward.evaluation.examples import examples
from textward.evaluation.protocol import Attacked, Audit, Evaluation, compared
from textward.evaluation.record import Record
from textward.evaluation.robustness import AttackFigures, Runs, correct, originals, summarise
from textward.evaluation.statistics import MIN_FOR_AUC, rate
from textward.evaluation.transfer import Imported, transfer
from textward.lexicons import tagging
from textward.models import Classifier
from textward.models.helpers import ENCODER, SentenceEncoder
from textward.models.slots import JUDGE, SlotReader
from textward.runs import cache, guard_audit
from textward.runs.spec import JobSpec, Request, component, group
from textward.runs.weights_and_biases import WeightsAndBiases
from textward.settings import Component, Selection


def _attacks(request: Request) -> list[Component[Attack]]:
    attacks = Attack.choose(request.config["attack"], "attack.")
    if not attacks:
        raise TextwardError("Name at least one attack, as in attack=pwws.")
    return attacks


def read_detectors(request: Request) -> list[Component[Detector]]:
    return Detector.choose(request.config["detector"], "detector.")


def _made(attacks: Sequence[Component[Attack]]) -> list[Attack]:
    return [attack.make() for attack in attacks]


@dataclass(frozen=True, kw_only=True)
class AttacksSpec(JobSpec):
    """Which attacks to run, and what to measure of their examples.

    Args:
        similarity: true, or a sentence encoder's name, to measure how well examples keep their meaning.
        acceptability: true, or a CoLA model's name, to measure their grammar.
        naturalness: true, to estimate the share that people would accept, and show those first.
    """

    attack: list[Component[Attack]] = group(_attacks)
    similarity: bool | str = False
    acceptability: bool | str = False
    naturalness: bool | str = False

    @property
    def judge(self) -> str | None:
        return JUDGE if self.naturalness is True else self.naturalness or None

    def attack_inputs(self) -> dict[str, object]:
        """The attacks with their lexicons. Models for quality are fetched too, rather than fail after the attacks."""
        if self.similarity:
            SentenceEncoder.load(ENCODER if self.similarity is True else self.similarity, "cpu")
        if self.judge:
            tagging.tagger()
            SlotReader.load(self.judge, "cpu")
        api.quality([], False, self.acceptability, "cpu")
        return {"attack": _made(self.attack)}

    def with_quality(self, figures: AttackFigures, results: Results) -> AttackFigures:
        device = getattr(self, "device", "auto")
        return api.with_quality(figures, results, self.similarity, self.acceptability, self.naturalness, device)


@dataclass(frozen=True, kw_only=True)
class AuditSpec(Evaluation, AttacksSpec):
    """What an evaluation takes.

    Args:
        transfer_attack: more attacks to run on the victim alone, for transfer accuracy.
    """

    detector: list[Component[Detector]] = group(read_detectors)
    logger: Component[WeightsAndBiases] | None = group(lambda request: component(request, "logger", WeightsAndBiases))
    transfer_attack: Selection = ()

    def __post_init__(self) -> None:
        known = [detector.cls.name for detector in self.detector]
        if known and MSP.name not in known:
            known.append(MSP.name)
        if self.guard:
            known.append(guard_audit.NAME)
        for name in self.adaptive:
            if name not in known:
                raise TextwardError(f"adaptive={name} is not among this run's detectors ({', '.join(known)}).")

    @property
    def transfer_attacks(self) -> list[Attack]:
        return _made(Attack.choose(self.transfer_attack, "transfer_attack."))

    def options(self) -> dict[str, object]:
        return super().options() | {"transfer_attack": self.transfer_attacks}

    def attack_inputs(self) -> dict[str, object]:
        return super().attack_inputs() | {"transfer_attack": self.transfer_attacks}


@dataclass(frozen=True)
class Peers:
    """What the audited model is set beside."""

    victim: Classifier | None = None
    control: Classifier | None = None
    imported: Results = ()


def with_robustness(record: Record, spec: AttacksSpec, audit: Audit, attacked: Attacked) -> Record:
    figures = attacked.robustness
    attacks = {name: spec.with_quality(row, attacked.runs[name]) for name, row in figures.attacks.items()}
    figures = replace(figures, attacks=attacks)
    whole_runs = audit.on_whole_sample(attacked.runs)
    return replace(
        record.warned(*audit.warnings(attacked)),
        robustness=figures if record.data.labelled else figures.without_clean_accuracy(),
        sample=audit.sample.fingerprint(),
        classes=audit.model.labels,
        examples={name: examples(audit.model, run, spec.judge) for name, run in whole_runs.items()},
    )


def _with_imported(record: Record, spec: AuditSpec, model: Classifier, peers: Peers) -> Record:
    original_accuracy = rate(correct(model, originals(peers.imported)))
    if (original_accuracy.value or 0) < 1 / len(model.labels):
        record = record.warned("The model gets most of the imported originals wrong. Do the class numbers match?")
    theirs = spec.with_quality(summarise(peers.imported), peers.imported)
    ours = transfer(model, peers.imported, peers.control)
    return replace(record, imported=Imported(**vars(theirs), **vars(ours), original_accuracy=original_accuracy))


def _detector(spec: AuditSpec, chosen: Component[Detector], model: Classifier) -> Detector:
    """The checkpoint's own, which is what would be deployed, unless a setting asks for something else."""
    fresh = chosen.make(model=model)
    if fresh.name in stored.names(model) and spec.calibration_samples is None and stored.storable(fresh):
        saved = stored.stored(model, fresh.name)
        if fresh.settings() in (type(fresh)(model).settings(), saved.settings()):
            return saved
    return fresh


def _with_detection(
    record: Record,
    spec: AuditSpec,
    audit: DetectorAudit,
    detectors: list[Detector],
    runs: Runs,
    splits: Mapping[str, Split],
) -> Record:
    """Detectors that have no threshold yet are fitted first."""
    calibration = audit.calibration(splits)
    by_attack = {}
    overall = {}
    for detector in detectors:
        if detector.threshold is None and len(calibration.held_out) >= MIN_FOR_AUC:
            if spec.several:
                cache.fit_once(spec.cache_dir, calibration, detector, f"Fitting {detector.name}")
            else:
                calibration.fit(detector, f"Fitting {detector.name}")
        if detector.learns and not detector.learned:
            record = record.warned(f"No texts were left to fit {detector.name} on. Lower detection_samples.")
        else:
            by_attack[detector.name], overall[detector.name] = audit.score(detector, runs)
    return replace(record, detectors=by_attack, detection=overall)


def audited(
    record: Record, spec: AuditSpec, folder: Path, model: Classifier, splits: Mapping[str, Split], peers: Peers
) -> tuple[Record, list[Detector]]:
    """`record` with all of an evaluation's figures, and the detectors, fitted on the other `splits`."""
    if peers.victim is not None or spec.several:
        cache.require_writable(spec.cache_dir)
    attacker = cache.LoggedAttacker(spec, folder, peers.victim)
    audit = Audit(model, splits[record.data.split], _made(spec.attack), spec, spec.seed, attacker)
    attacked = audit.attack(model)
    record = with_robustness(record, spec, audit, attacked)
    if spec.guard:
        record = replace(record, guard=guard_audit.audit_guard(audit, attacked))
    on_victim = {}
    if peers.victim is not None:
        victim = audit.attack(peers.victim, "victim-")
        on_victim = dict(victim.runs)
        for attack in spec.transfer_attacks:
            if attack.name not in on_victim:
                on_victim[attack.name] = attacker(peers.victim, attack, audit.sample, f"victim-{attack.name}")
        by_attack = {name: transfer(model, results, peers.control) for name, results in on_victim.items()}
        record = replace(record, transfer=by_attack, victim=compared(victim, attacked))
    if peers.imported:
        record = _with_imported(record, spec, model, peers)
    detectors = [_detector(spec, chosen, model) for chosen in spec.detector]
    if detectors:
        baseline = [] if any(detector.name == MSP.name for detector in detectors) else [MSP(model)]
        detector_audit = DetectorAudit(audit, attacked)
        runs = detector_audit.runs(peers.imported, on_victim)
        record = _with_detection(record, spec, detector_audit, detectors + baseline, runs, splits)
    return record, detectors
