"""`textward attack`."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from textward.commands.auditing import choose_attacks
from textward.commands.config import Request, content_key, read_options
from textward.commands.job import Job
from textward.commands.overrides import groups
from textward.commands.stages import Cache, LoggedAttacker
from textward.commands.subject import Subject, SubjectOptions
from textward.evaluation.protocol import Audit, Evaluation
from textward.settings import Count


@dataclass(frozen=True, kw_only=True)
class Options(SubjectOptions):
    """What `attack` takes.

    Args:
        samples: how many texts to attack.
    """

    samples: Count = Evaluation.samples


def run(request: Request) -> Path:
    config = request.config
    options = read_options(Options, config, groups("attack"))
    attacks = choose_attacks(config)
    subject = Subject.load(options, config)
    resolved = {**asdict(options), "data": subject.data, "attack": attacks}
    name = "-".join(["attack", subject.data.settings["name"], *(attack.cls.name for attack in attacks)])

    def work(folder: Path, session: object) -> dict[str, Any]:
        audit = Audit(
            subject.model,
            subject.split,
            [attack.make() for attack in attacks],
            Evaluation(samples=options.samples, clean_samples=options.samples),
            options.seed,
            LoggedAttacker(folder, options.seed, Cache(options.cache_dir)),
        )
        return subject.record(name, resolved, audit.robustness())

    return Job(name, content_key(resolved | subject.contents()), options, resolved, request.sweep, work).show()
