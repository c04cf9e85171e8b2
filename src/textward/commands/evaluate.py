"""`textward evaluate`."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from textward.commands.auditing import AuditOptions, Auditor
from textward.commands.config import content_key, read_options
from textward.commands.folder import run_in_folder
from textward.commands.overrides import groups
from textward.commands.subject import Subject, SubjectOptions, load_peer
from textward.errors import TextwardError


@dataclass(frozen=True, kw_only=True)
class Options(AuditOptions, SubjectOptions):
    """What `evaluate` takes.

    Args:
        victim: a plain model's checkpoint. Examples that fool it give transfer accuracy.
        control: another plain model's, which shows what transfer accuracy is with no defense.
    """

    victim: str | None = None
    control: str | None = None


def run(config: dict[str, Any], sweep: bool) -> None:
    options = read_options(Options, config, groups("evaluate"))
    if options.control and not options.victim:
        raise TextwardError("A control is for transfer accuracy. Add victim=CKPT.")
    auditor = Auditor.of(options, config)
    subject = Subject.load(options, config)
    peers = {
        option: load_peer(source, option, subject.model.labels, options.device)
        for option, source in (("victim", options.victim), ("control", options.control))
        if source
    }
    resolved = {**asdict(options), "data": subject.data, **auditor.describe()}
    key = content_key(resolved | subject.contents() | {option: peer.fingerprint() for option, peer in peers.items()})
    name = f"evaluate-{subject.data.settings['name']}"

    def work(folder: Path) -> dict[str, Any]:
        victim, control = peers.get("victim"), peers.get("control")
        figures = auditor.run(folder, subject.model, subject.split, subject.validation, victim, control)
        return subject.record(name, resolved, figures)

    run_in_folder(name, key, options, resolved, sweep, work)
