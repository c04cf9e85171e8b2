"""`textward attack`."""

from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

from textward.commands.auditing import QualityOptions, choose_attacks
from textward.commands.config import Request, read_options
from textward.commands.job import Job
from textward.commands.keys import job_key
from textward.commands.overrides import groups
from textward.commands.stages import Cache, LoggedAttacker
from textward.commands.subject import Subject, SubjectOptions
from textward.evaluation.protocol import Audit, Evaluation
from textward.settings import Count


@dataclass(frozen=True, kw_only=True)
class Options(QualityOptions, SubjectOptions):
    """What `attack` takes.

    Args:
        samples: how many texts to attack.
    """

    samples: Count = Evaluation.samples


def plan(request: Request) -> Job:
    config = request.config
    options = read_options(Options, config, groups("attack"))
    attacks = choose_attacks(config)
    options.check_quality()
    subject = Subject.load(options, config, unlabelled_samples=options.samples)
    resolved = {**asdict(options), "data": subject.data, "attack": attacks}
    name = "-".join(["attack", subject.data.settings["name"], *(attack.name for attack in attacks)])

    def work(folder: Path, session: object) -> dict[str, Any]:
        audit = Audit(
            subject.model,
            subject.split,
            attacks,
            Evaluation(samples=options.samples, common_samples=0, clean_samples=options.samples),
            options.seed,
            LoggedAttacker(folder, options.seed, Cache(options.cache_dir)),
        )
        figures = audit.robustness()
        options.add_quality(figures, audit.runs)
        return subject.record(name, resolved, figures)

    key = subject.fresh_key(job_key(resolved | subject.contents()), name, options, request.sweep)
    return Job(name, key, options, resolved, request.sweep, work, None, options.devices, partial(plan, request))


def run(request: Request) -> Path:
    return plan(request).show()
