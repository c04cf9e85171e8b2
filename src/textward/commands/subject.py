"""The trained model that `evaluate` and `attack` work on, and the data to try it on."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Any, Literal

from textward import api
from textward.attacks.log import read_log
from textward.commands.config import RunOptions, component, plain
from textward.commands.folder import folder_for
from textward.commands.overrides import groups
from textward.data import Split
from textward.data.classes import class_key, how_to_map, match_classes
from textward.data.columns import NoLabels
from textward.data.corpus import Corpus
from textward.data.sources import CARVED, SPLIT_SETTINGS, SPLITS, preset
from textward.detectors import stored
from textward.errors import TextwardError
from textward.evaluation.record import new_record
from textward.evaluation.robustness import correct, withhold
from textward.evaluation.statistics import rate
from textward.models import Classifier
from textward.models.neural import NeuralClassifier
from textward.settings import Component, Count
from textward.storage import digest

DATA_SUPPLIED = ("seed", "extra", "perturbation", "fresh")
_TO_CHECK_ORDER = 200  # texts
_TO_ASK_AGAIN = 32  # of a black box's old answers
_SAME_ANSWER = 0.01  # in probability: more than a server's half precision moves one


@dataclass(frozen=True, kw_only=True)
class SubjectOptions(RunOptions):
    """Names the model and the texts.

    Args:
        checkpoint: a model.ckpt, a run's folder, a Hugging Face name or folder, or an endpoint's URL.
        split: train, validation or test.
        label_map: the model's name for each of the data's classes, where they differ.
        device: cpu or cuda. auto: a CUDA GPU if there is one.
        devices: how many GPUs, or CPU processes, share the texts.
        http: for a URL, as in http.timeout=60: batch_size, timeout, retries, wake_timeout, token_env, parameters.
    """

    checkpoint: str
    split: Literal["train", "validation", "test"] = "test"
    label_map: dict[str, str] | None = None
    device: str = "auto"
    devices: Count = 1
    http: dict[str, Any] | None = None


def load_peer(source: str, option: str, labels: tuple[str, ...], device: str) -> Classifier:
    """A victim or a control, whose classes must be `labels`, in that order."""
    peer = api.load(source, device)
    try:
        if match_classes(labels, peer.labels) == list(range(len(peer.labels))):
            return peer
    except TextwardError:
        pass
    raise TextwardError(
        f"{option}={source} has the classes {', '.join(peer.labels)}, not {', '.join(labels)}. "
        "Give a model trained on the same data."
    )


def _data_config(given: Mapping[str, Any], trained_on: Mapping[str, Any]) -> dict[str, Any]:
    """The user's data settings over those of the model's training, so that its held-out rows stay held out."""
    has_files = any(given.get(split) for split in SPLITS)
    if "_target_" not in given:
        if has_files:
            given = {**preset(trained_on["name"] if trained_on.get("files") else "file"), **given}
        elif trained_on.get("name") in groups("evaluate")["data"] and not trained_on.get("files"):
            given = {**preset(trained_on["name"]), **given}
        else:
            raise TextwardError("Say which data to use, as in data=imdb or data=file data.test=FILE.")
    if given.get("name") != trained_on.get("name") or (has_files and not given.get("train")):
        return dict(given)
    # Only these: a checkpoint from elsewhere must not choose a class to import or a file to read.
    return {**{name: trained_on[name] for name in SPLIT_SETTINGS if name in trained_on}, **given}


def _self_labelled(data: Any, options: SubjectOptions, model: Classifier, samples: int) -> Corpus:
    """A sample of a file that has no labels, with the model's predictions in their place."""
    texts = data.texts_alone(options.split)
    if not texts:
        raise TextwardError(f"There are no texts in {data.files[options.split]}.")
    texts = Random(options.seed).sample(texts, min(samples, len(texts)))
    split = Split(texts, model.predict(texts).tolist())
    return Corpus({options.split: split}, model.labels, data.files[options.split].name, labelled=False)


def _refuse_if_worse_than_chance(model: Classifier, split: Split, corpus: Corpus, listing: str) -> None:
    accuracy = rate(correct(model, split.sample(_TO_CHECK_ORDER, 0)))
    if accuracy.interval and accuracy.interval[1] < 1 / len(model.labels):
        raise TextwardError(
            f"The model's classes have no names. Taken in order ({listing}), it is right on {accuracy.value:.0%} of "
            f"texts, which is worse than chance, so {how_to_map(corpus.labels)}."
        )


@dataclass(frozen=True)
class Subject:
    model: Classifier
    data: Component[Any]
    corpus: Corpus
    split: Split  # the one to evaluate on
    splits: dict[str, Split]  # all of them, labelled with the model's class numbers
    warnings: list[str]

    @classmethod
    def load(cls, options: SubjectOptions, config: Mapping[str, Any], unlabelled_samples: int = 0) -> "Subject":
        """Given `unlabelled_samples`, a file needs no labels, and that many of its texts are taken."""
        if options.checkpoint.startswith(("http://", "https://")):
            model = api.from_url(options.checkpoint, **options.http or {})
        elif options.http:
            raise TextwardError("The http settings are for a model behind a URL, as in checkpoint=https://...")
        else:
            model = api.load(options.checkpoint, options.device)
        trained_on = getattr(model, "extras", {}).get("data", {})
        settings = _data_config(config.get("data") or {}, trained_on)
        if settings["_target_"] == "textward.datamodules.TextDataModule":
            # Only its texts are needed, and importing Lightning would double the time to start.
            settings = {name: value for name, value in settings.items() if name not in ("batch_size", "num_workers")}
            settings["_target_"] = "textward.data.sources.DataSource"
        data: Any = component({"data": settings}, "data", object, DATA_SUPPLIED)
        source = data.make()
        try:
            corpus = source.corpus
        except NoLabels:
            if not (unlabelled_samples and list(source.files) == [options.split]):
                raise
            corpus = _self_labelled(source, options, model, unlabelled_samples)
        corpus.split(options.split)
        classes = match_classes(corpus.labels, model.labels, options.label_map)
        splits = {name: Split(s.texts, [classes[label] for label in s.labels]) for name, s in corpus.splits.items()}

        warnings = []
        if not corpus.labelled:
            warnings.append(
                "The file has no label column, so the model's own predictions stand in for labels. Accuracy under "
                "attack is the share of predictions that stayed the same."
            )
        pairs = {ours: model.labels[theirs] for ours, theirs in zip(corpus.labels, classes, strict=True)}
        if not options.label_map and any(class_key(ours) != class_key(theirs) for ours, theirs in pairs.items()):
            listing = ", ".join(f"{ours} is {theirs}" for ours, theirs in pairs.items())
            _refuse_if_worse_than_chance(model, splits[options.split], corpus, listing)
            warnings.append(f"The classes have no names to match by, so their order decides: {listing}. See label_map.")
        if corpus.fingerprint != trained_on.get("fingerprint"):
            if corpus.origins.get(options.split) == CARVED:
                warnings.append(f"The {options.split} data is {CARVED}, which this model may have been trained on.")
            elif not config.get("data"):
                warnings.append(f"This copy of {settings['name']} differs from the one that the model was trained on.")
        return cls(model, data, corpus, splits[options.split], splits, warnings)

    def contents(self) -> dict[str, Any]:
        """What stands for the model and the data in a run's key."""
        fitted = stored.fingerprint(self.model)
        return {"checkpoint": self.model.fingerprint(), "corpus": self.corpus.fingerprint, "fitted": fitted}

    def fresh_key(self, key: str, name: str, options: RunOptions, several: bool) -> str:
        """`key`, or another if its folder holds answers that the model behind a URL no longer gives."""
        while not self._still_answers(folder := folder_for(name, key, options.output_dir, several)):
            key = digest([key, "replaced"])
            if folder == folder_for(name, key, options.output_dir, several):
                raise TextwardError(
                    f"The endpoint no longer gives the answers that {folder} holds. Choose another output_dir."
                )
        return key

    def _still_answers(self, folder: Path) -> bool:
        if isinstance(self.model, NeuralClassifier):  # its weights are in the key
            return True
        logs = sorted(log for log in folder.glob("attacks/*.jsonl") if not log.name.startswith("victim-"))
        results = [result for log in logs for result in read_log(log, unfinished=True)]
        sample = Random().sample(results, min(_TO_ASK_AGAIN, len(results)))  # other ones each time
        answers = self.model.predict_proba(result.text for result in sample)
        return all(
            result.label < len(answer) and abs(answer[result.label] - result.label_probability) <= _SAME_ANSWER
            for result, answer in zip(sample, answers, strict=True)
        )

    def record(self, name: str, config: Mapping[str, Any], figures: Mapping[str, Any]) -> dict[str, Any]:
        record = new_record(name, plain(config), self.corpus, config["split"])
        record |= {**figures, "warnings": self.warnings + figures["warnings"]}
        if not self.corpus.labelled:  # it would be 100% for any model
            withhold(record, "clean_accuracy")
            for row in record["per_class"].values():
                withhold(row, "accuracy")
        return record
