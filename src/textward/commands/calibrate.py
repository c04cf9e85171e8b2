"""`textward calibrate`."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Literal

from textward.commands.config import Request, read_options
from textward.commands.job import Job
from textward.commands.keys import job_key
from textward.commands.overrides import groups
from textward.commands.stages import Cache, LoggedAttacker
from textward.commands.subject import Subject, SubjectOptions
from textward.data.columns import Columns, read_texts
from textward.detectors import Detector, stored
from textward.errors import TextwardError
from textward.evaluation.calibration import Calibration
from textward.evaluation.protocol import quickest_attack
from textward.evaluation.robustness import successes
from textward.models import checkpoint
from textward.models.neural import NeuralClassifier
from textward.settings import Count

_ENOUGH = 1000  # with fewer clean texts, a 5% threshold is often out by over a point


@dataclass(frozen=True, kw_only=True)
class Options(SubjectOptions):
    """What `calibrate` takes.

    Args:
        split: the clean texts that set the threshold. The model must not have been trained on them.
        samples: how many of them to use.
        corpus: a file of unlabelled texts to learn from, in place of the training split.
    """

    split: Literal["validation", "test"] = "validation"
    samples: Count = 5000
    corpus: Path | None = None


def run(request: Request) -> Path:
    options = read_options(Options, request.config, groups("calibrate"))
    chosen = Detector.choose(request.config["detector"], "detector.")
    subject = Subject.load(options, request.config)
    model, detectors = subject.model, [detector.make(model=subject.model) for detector in chosen]
    if not (isinstance(model, NeuralClassifier) and detectors and all(map(stored.storable, detectors))):
        raise TextwardError("A checkpoint holds textward's own detectors, with a model that is not a black box.")
    corpus = (
        [text for _, text in read_texts(options.corpus, Columns(labelled=False, prefix=None))[1]]
        if options.corpus
        else None
    )
    resolved = {**asdict(options), "data": subject.data, "detector": chosen}
    name = "-".join(["calibrate", subject.data.settings["name"], *(detector.name for detector in detectors)])

    def work(folder: Path, session: object) -> dict[str, Any]:
        attacker, attack = LoggedAttacker(folder, options.seed, Cache(options.cache_dir)), quickest_attack(model)()
        calibration = Calibration(
            subject.split,
            subject.splits.get("train") if corpus is None else corpus,
            lambda texts: successes(attacker(model, attack, texts, "calibration")).texts,
            options.seed,
            options.samples,
        )
        # The new ones come first, so that `predict` takes them.
        earlier, model.extras["detectors"] = model.extras.get("detectors", {}), {}
        figures: dict[str, Any] = {"calibration": {}, "warnings": []}
        for detector in detectors:
            count = calibration.fit(detector, f"Fitting {detector.name}")
            stored.store(detector)
            figures["calibration"][detector.name] = {
                "threshold": detector.threshold,
                "clean_count": count,
                **detector.settings(),
            }
            if count < _ENOUGH and detector.threshold_by == "fpr":
                figures["warnings"].append(
                    f"{count} clean texts give {detector.name} only a rough false-positive rate."
                )
        model.extras["detectors"] |= {
            name: state for name, state in earlier.items() if name not in figures["calibration"]
        }
        checkpoint.save(model, folder / "model.ckpt")
        return subject.record(name, resolved, figures)

    key = job_key(resolved | {"corpus_file": options.corpus} | subject.contents())
    return Job(name, key, options, resolved, request.sweep, work).show()
