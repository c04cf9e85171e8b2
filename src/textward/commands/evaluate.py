"""`textward evaluate`."""

from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

from textward import api
from textward.commands.auditing import AuditOptions, Auditor
from textward.commands.config import Request, read_options
from textward.commands.job import Job
from textward.commands.keys import job_key
from textward.commands.overrides import groups
from textward.commands.subject import Subject, SubjectOptions, load_peer
from textward.commands.weights_and_biases import Session, choose_logger
from textward.data import as_labels
from textward.errors import TextwardError


@dataclass(frozen=True, kw_only=True)
class Options(AuditOptions, SubjectOptions):
    """What `evaluate` takes.

    Args:
        victim: a plain model's checkpoint. Examples that fool it give transfer accuracy.
        control: another plain model's, which shows what transfer accuracy is with no defense.
        adversarial: an attack log, ours or TextAttack's, whose examples to try on the model too.
    """

    victim: str | None = None
    control: str | None = None
    adversarial: Path | None = None


def check(request: Request) -> tuple[Options, Auditor]:
    """The settings that can be checked before the model exists."""
    options = read_options(Options, request.config, groups("evaluate"))
    if options.control and not (options.victim or options.adversarial):
        raise TextwardError("A control is for transfer accuracy. Add victim=CKPT.")
    if options.detect_transfer and not options.victim:
        raise TextwardError("detect_transfer needs examples made against another model. Add victim=CKPT.")
    return options, Auditor.of(options, request)


def plan(request: Request) -> Job:
    (options, auditor), logger = check(request), choose_logger(request.config)
    subject = Subject.load(options, request.config)
    peers = {
        option: load_peer(source, option, subject.model.labels, options.device)
        for option, source in (("victim", options.victim), ("control", options.control))
        if source
    }
    imported = api.read_attacks(options.adversarial) if options.adversarial else []
    if options.adversarial and not imported:
        raise TextwardError(f"{options.adversarial} holds no results.")
    as_labels([result.label for result in imported], subject.model.labels, "Result {} of the adversarial file", 1)
    resolved = {**asdict(options), "data": subject.data, "logger": logger, **auditor.describe()}
    contents = subject.contents() | {option: peer.fingerprint() for option, peer in peers.items()}
    if contents.get("victim") == contents["checkpoint"]:
        peers["victim"] = subject.model  # so that it is attacked once
    name = f"evaluate-{subject.data.settings['name']}"

    def work(folder: Path, session: Session | None) -> dict[str, Any]:
        victim, control = peers.get("victim"), peers.get("control")
        figures, _ = auditor.run(folder, subject.model, subject.split, subject.splits, victim, control, imported)
        return subject.record(name, resolved, figures)

    wandb = logger.make() if logger else None
    return Job(
        name,
        subject.fresh_key(job_key(resolved | contents), name, options, request.sweep),
        options,
        resolved,
        request.sweep,
        work,
        wandb,
        options.devices,
        partial(plan, request),
    )


def run(request: Request) -> Path:
    return plan(request).show()
