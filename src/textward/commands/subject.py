"""The trained model that `evaluate` and `attack` work on, and the data to try it on."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import yaml

from textward import api, configs
from textward.commands.config import RunOptions, component
from textward.commands.overrides import groups
from textward.data import Split
from textward.data.classes import match_classes
from textward.data.sources import Corpus
from textward.errors import TextwardError
from textward.models import Classifier
from textward.settings import Component

DATA_SUPPLIED = ("seed", "extra", "perturbation")


@dataclass(frozen=True, kw_only=True)
class SubjectOptions(RunOptions):
    """Names the model and the texts.

    Args:
        checkpoint: a model.ckpt, or the run folder that holds one.
        split: train, validation or test.
        label_map: the model's name for each of the data's classes, where they differ.
        device: cpu or cuda. auto: a CUDA GPU if there is one.
    """

    checkpoint: str
    split: Literal["train", "validation", "test"] = "test"
    label_map: dict[str, str] | None = None
    device: str = "auto"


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


def _data_config(given: Mapping[str, Any], model: Classifier) -> dict[str, Any]:
    """The user's data settings over those of the model's training, so that its validation rows stay held out."""
    stored = getattr(model, "extras", {}).get("data", {})
    # Only these: a checkpoint from elsewhere must not choose a class to import or a file to read.
    trained_on = {name: stored[name] for name in ("name", "validation_share", "split_seed") if name in stored}
    if "_target_" in given:
        return {**trained_on, **given} if given.get("name") == trained_on.get("name") else dict(given)
    if trained_on.get("name") not in groups("evaluate")["data"]:
        raise TextwardError("The model does not name a built-in data set. Say which data to use, as in data=imdb.")
    preset = Path(configs.__file__).parent / "data" / f"{trained_on['name']}.yaml"
    return {**yaml.safe_load(preset.read_text(encoding="utf-8")), **trained_on, **given}


@dataclass(frozen=True)
class Subject:
    model: Classifier
    data: Component[Any]
    corpus: Corpus
    splits: dict[str, Split]  # labelled with the model's class numbers

    @classmethod
    def load(cls, options: SubjectOptions, config: Mapping[str, Any]) -> "Subject":
        model = api.load(options.checkpoint, options.device)
        data: Any = component({"data": _data_config(config.get("data") or {}, model)}, "data", object, DATA_SUPPLIED)
        corpus = data.make().corpus
        classes = match_classes(corpus.labels, model.labels, options.label_map)
        splits = {name: Split(s.texts, [classes[label] for label in s.labels]) for name, s in corpus.splits.items()}
        return cls(model, data, corpus, splits)

    def contents(self) -> dict[str, Any]:
        """What stands for the model and the data in a run's key."""
        return {"checkpoint": self.model.fingerprint(), "corpus": self.corpus.fingerprint}
