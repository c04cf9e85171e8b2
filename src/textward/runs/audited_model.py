"""A trained model, and the data to try it on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any, Literal, Self

import torch

from textward import api
from textward.data import Split
from textward.data.classes import class_key, how_to_map, is_unnamed, match_classes
from textward.data.columns import NoLabels
from textward.data.corpus import Corpus
from textward.data.sources import CARVED, SPLIT_SETTINGS, SPLITS, preset
from textward.errors import TextwardError
from textward.evaluation.robustness import correct
from textward.evaluation.statistics import rate
from textward.models import Classifier
from textward.models.devices import resolve_device
from textward.models.filter import Filter
from textward.models.neural import NeuralClassifier
from textward.runs.keys import incidental
from textward.runs.spec import FilterSpec, JobSpec, choices, group
from textward.settings import Component, Count, import_class
from textward.storage import Json

DATA_SUPPLIED = ("seed", "extra", "perturbation", "fresh", "loaded")
_TO_CHECK_ORDER = 200  # texts


@dataclass(frozen=True, kw_only=True)
class ModelSpec(FilterSpec, JobSpec):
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
    data: Json = group(lambda request: request.config.get("data") or {})  # the checkpoint fills in the rest
    split: Literal["train", "validation", "test"] = "test"
    label_map: dict[str, str] | None = None
    device: str = "auto"
    devices: Count = 1
    http: Json | None = incidental(None)


def load_peer(
    source: str | None, option: str, labels: tuple[str, ...], device: str, filter: Filter | None = None
) -> NeuralClassifier | None:
    """A victim or a control. It decides as `filter` does, or else its classes must be `labels`, in that order."""
    if not source:
        return None
    if filter:
        return api.load(source, device, filter.positive, filter.threshold)
    peer = api.load(source, device).with_filter(None)
    try:
        if match_classes(labels, peer.labels) == list(range(len(peer.labels))):
            return peer
    except TextwardError:
        pass
    raise TextwardError(
        f"{option}={source} has the classes {', '.join(peer.labels)}, not {', '.join(labels)}. "
        "Give a model trained on the same data."
    )


def model_classes(corpus: Corpus, model: Classifier, label_map: Mapping[str, str] | None = None) -> list[int]:
    """For each of the data's classes, the number of the model's. To a filter, all but the positive one are alike."""
    if model.filter is None:
        return match_classes(corpus.labels, model.labels, label_map)
    positive = model.filter.positive
    if not label_map and is_unnamed(model.filter.scored) and positive not in corpus.labels:
        return [int(number == model.filter.place) for number in match_classes(corpus.labels, model.filter.scored)]
    label_map = label_map or {}
    classes = [int(class_key(label_map.get(name, name)) == class_key(positive)) for name in corpus.labels]
    if not any(classes) or label_map.keys() - set(corpus.labels):
        raise TextwardError(
            f"Which of the data's classes ({', '.join(corpus.labels)}) is '{positive}'? Say so, as in "
            f"'label_map={{{corpus.labels[-1]}:{positive}}}'."
        )
    return classes


def relabelled(corpus: Corpus, classes: Sequence[int]) -> dict[str, Split]:
    return {
        name: Split(split.texts, [classes[label] for label in split.labels]) for name, split in corpus.splits.items()
    }


def _data_config(given: Mapping[str, Any], trained_on: Mapping[str, Any]) -> Json:
    """The user's data settings over those of the model's training, so that its held-out rows stay held out."""
    has_files = any(given.get(split) for split in SPLITS)
    if "_target_" not in given:
        if has_files:
            given = {**preset(trained_on["name"] if trained_on.get("files") else "file"), **given}
        elif trained_on.get("name") in choices("data") and not trained_on.get("files"):
            given = {**preset(trained_on["name"]), **given}
        else:
            raise TextwardError("Say which data to use, as in data=imdb or data=file data.test=FILE.")
    if given.get("name") != trained_on.get("name") or (has_files and not given.get("train")):
        return dict(given)
    # Only these: a checkpoint from elsewhere must not choose a class to import or a file to read.
    return {**{name: trained_on[name] for name in SPLIT_SETTINGS if name in trained_on}, **given}


def _load_model(spec: ModelSpec) -> Classifier:
    if spec.checkpoint.startswith(("http://", "https://")):
        model = api.from_url(spec.checkpoint, spec.positive, spec.threshold, **spec.http or {})
        model.device = torch.device(resolve_device(spec.device))
        return model
    if spec.http:
        raise TextwardError("The http settings are for a model behind a URL, as in checkpoint=https://...")
    return api.load(spec.checkpoint, spec.device, spec.positive, spec.threshold)


def _data_source(settings: Json) -> Component[Any]:
    target = settings.pop("_target_")
    if target == "textward.datamodules.TextDataModule":
        # Only its texts are needed, and importing Lightning would double the time to start.
        settings = {name: value for name, value in settings.items() if name not in ("batch_size", "num_workers")}
        target = "textward.data.sources.DataSource"
    return Component.of(import_class(target, object), settings, "data.", DATA_SUPPLIED)


def _read_corpus(source: Any, spec: ModelSpec, model: Classifier, unlabelled_samples: int) -> Corpus:
    """Given `unlabelled_samples`, a file needs no labels: the model's predictions for that many texts stand in."""
    try:
        return source.corpus
    except NoLabels:
        if not (unlabelled_samples and list(source.files) == [spec.split]):
            raise
    texts = source.texts_alone(spec.split)
    if not texts:
        raise TextwardError(f"There are no texts in {source.files[spec.split]}.")
    texts = Random(spec.seed).sample(texts, min(unlabelled_samples, len(texts)))
    split = Split(texts, model.predict(texts).tolist())
    return Corpus({spec.split: split}, model.labels, source.files[spec.split].name, labelled=False)


def _refuse_if_worse_than_chance(model: Classifier, split: Split, corpus: Corpus, listing: str) -> None:
    accuracy = rate(correct(model, split.sample(_TO_CHECK_ORDER, 0)))
    if accuracy.interval and accuracy.interval[1] < 1 / len(model.labels):
        raise TextwardError(
            f"The model's classes have no names. Taken in order ({listing}), it is right on {accuracy.value:.0%} of "
            f"texts, which is worse than chance, so {how_to_map(corpus.labels)}."
        )


@dataclass(frozen=True)
class AuditedModel:
    model: Classifier
    data: Component[Any]
    corpus: Corpus
    splits: dict[str, Split]  # labelled with the model's class numbers
    warnings: list[str]

    @property
    def data_name(self) -> str:
        return self.data.settings["name"]

    @classmethod
    def load(cls, spec: ModelSpec, unlabelled_samples: int = 0) -> Self:
        model = _load_model(spec)
        trained_on = getattr(model, "extras", {}).get("data", {})
        data = _data_source(_data_config(spec.data, trained_on))
        corpus = _read_corpus(data.make(), spec, model, unlabelled_samples)
        corpus.split(spec.split)
        classes = model_classes(corpus, model, spec.label_map)
        splits = relabelled(corpus, classes)

        warnings = []
        if not corpus.labelled:
            warnings.append(
                "The file has no label column, so the model's own predictions stand in for labels. Accuracy under "
                "attack is the share of predictions that stayed the same."
            )
        pairs = {ours: model.labels[theirs] for ours, theirs in zip(corpus.labels, classes, strict=True)}
        named = [class_key(ours) == class_key(theirs) for ours, theirs in pairs.items()]
        if not spec.label_map and not (any(named) if model.filter else all(named)):
            listing = ", ".join(f"{ours} is {theirs}" for ours, theirs in pairs.items())
            _refuse_if_worse_than_chance(model, splits[spec.split], corpus, listing)
            warnings.append(f"The classes have no names to match by, so their order decides: {listing}. See label_map.")
        if corpus.fingerprint != trained_on.get("fingerprint"):
            if corpus.origins.get(spec.split) == CARVED:
                warnings.append(f"The {spec.split} data is {CARVED}, which this model may have been trained on.")
            elif not spec.data:
                name = data.settings["name"]
                warnings.append(f"This copy of {name} differs from the one that the model was trained on.")
        return cls(model, data, corpus, splits, warnings)
