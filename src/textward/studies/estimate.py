"""How long a study will take on this machine, from the texts that its jobs will put through their models."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch

from textward.attacks import Attack
from textward.data import Split
from textward.defenses import Objective
from textward.models.neural import NeuralClassifier
from textward.models.tokenizer import pad, row_lengths
from textward.runs.train import TrainJob
from textward.runs.training import Training
from textward.storage import digest
from textward.studies.cells import Cell

_TEXTS_TIMED = 32  # on a CPU, so one batch
_TEXTS_TIMED_ON_A_GPU = 1024
# Queries for each word of a text, as measured on reviews. An attack that is not listed counts as `textfooler`.
_QUERIES_A_WORD = {"pwws": 4.5, "textfooler": 1.7, "guided": 0.4}


@dataclass(frozen=True)
class Pace:
    """Seconds for one text, on one model and one data set."""

    training: float
    searching: float
    scoring: float  # in float32, as detectors do
    words: float  # that the model sees of a text

    def attacking(self, attack: Attack) -> float:
        return self.searching * self.words * _QUERIES_A_WORD.get(attack.name, _QUERIES_A_WORD["textfooler"])

    def detecting(self, sampled_words: int | None) -> float:
        return self.scoring * min(self.words, sampled_words or self.words)


def _seconds(work: Callable[[], object]) -> float:
    work()  # which prepares the kernels
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def _training_seconds(model: NeuralClassifier, sample: Split, precision: str) -> float:
    """For a text, in a batch of the mean length, since batches hold texts of like length."""
    rows = model.encode(sample.texts)
    length = int(row_lengths(rows).mean())
    ids, lengths = pad(rows[:_TEXTS_TIMED], model.tokenizer.pad_id)
    batch = (ids[:, :length], lengths.clamp(max=length), torch.tensor(sample.labels[:_TEXTS_TIMED]))
    objective = Objective(model.network.train())

    def step() -> None:
        with torch.autocast(model.device.type, enabled="mixed" in precision):
            loss, _ = objective([part.to(model.device) for part in batch], 1.0)
        loss.backward()
        loss.item()  # which waits for the device

    return _seconds(step) / len(ids)


def measure_pace(training: Training, device: str) -> Pace:
    """On the untrained model, which is as fast as the trained one."""
    train = training.corpus.split("train")
    model = training.model.make().build(train.sample(_TEXTS_TIMED_ON_A_GPU, 0).texts, training.corpus.labels)
    model.network.to(device)
    sample = train.sample(_TEXTS_TIMED if device == "cpu" else _TEXTS_TIMED_ON_A_GPU, 0)
    with model.session("auto"):
        searching = _seconds(lambda: model.log_proba(model.encode(sample.texts), fast=True))
        scoring = _seconds(lambda: model.log_proba(model.encode(sample.texts)))
    return Pace(
        training=_training_seconds(model, sample, str(training.trainer.get("precision"))),
        searching=searching / len(sample),
        scoring=scoring / len(sample),
        words=float(np.mean([model.view(text).visible for text in sample.texts])),
    )


def _training_job_seconds(job: TrainJob, pace: Pace) -> float:
    """With its pool and its callbacks, if it runs all its epochs."""
    rows = len(job.training.corpus.split("train"))
    epochs = job.training.trainer.get("max_epochs") or 1
    seconds = rows * epochs * pace.training
    if job.pool:
        seconds += job.pool.share * rows * (pace.attacking(job.pool.attack) + epochs * pace.training)
    if job.spec.callbacks:
        settings = job.spec.callbacks.settings
        attack = Attack.choose_one(settings.get("attack") or "guided").make()
        texts_scored = 3 if settings.get("paired") else 2
        once = settings.get("samples", 0) * (pace.attacking(attack) + texts_scored * pace.detecting(settings.get("k")))
        validations = epochs / min(1.0, job.training.trainer.get("val_check_interval") or 1.0)
        seconds += once * (validations if settings.get("during_fit") else 1)
    return seconds


def _evaluation_seconds(cell: Cell, pace: Pace) -> float:
    spec = cell.evaluation
    seconds = spec.samples * sum(pace.attacking(attack.make()) for attack in spec.attack)
    texts_scored = 2 * min(spec.samples, spec.detection_samples) * len(spec.attack)
    for detector in spec.detector:
        sampled_words = detector.settings.get("k", 1)  # only TextDefense has a query for each word
        seconds += texts_scored * pace.detecting(sampled_words)
    return seconds


def estimate_seconds(cells: Sequence[Cell]) -> float:
    """For the cells that train a model, if nothing is in the cache."""
    paces: dict[str, Pace] = {}
    trainings: dict[str, float] = {}
    evaluations = 0.0
    for cell in cells:
        if cell.training is None:
            continue
        job = TrainJob(cell.training)
        kind = digest(
            [cell.options.get("model"), cell.options.get("data"), job.training.model.settings.get("max_length")]
        )
        if kind not in paces:
            paces[kind] = measure_pace(job.training, job.device)
        trainings[job.key] = _training_job_seconds(job, paces[kind])
        if cell.evaluates:
            evaluations += _evaluation_seconds(cell, paces[kind])
    return sum(trainings.values()) + evaluations


def in_words(seconds: float) -> str:
    for unit, size in (("days", 86_400), ("hours", 3600)):
        if seconds >= 2 * size:
            return f"{seconds / size:.0f} {unit}"
    return f"{max(2, seconds / 60):.0f} minutes"
