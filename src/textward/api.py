"""The Python calls."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

from textward.attacks import Attack, AttackResult, run_attack, textattack_csv
from textward.attacks.adaptive import Evasion, adaptive
from textward.attacks.bridge import require_textattack
from textward.attacks.log import read_log, write_log
from textward.data import Split, as_labels
from textward.detectors import Detector
from textward.errors import TextwardError, first_line
from textward.evaluation import quality as qualities
from textward.evaluation.figures import as_json
from textward.evaluation.robustness import AttackFigures, summarise
from textward.models import Classifier, checkpoint, pretrained
from textward.models.devices import resolve_device
from textward.models.function import FunctionClassifier
from textward.models.helpers import ENCODER
from textward.models.neural import NeuralClassifier
from textward.models.slots import JUDGE
from textward.settings import Component
from textward.storage import Json
from textward.text import Edit, as_texts
from textward.threats.listing import single_edits


@runtime_checkable
class HasModel(Protocol):
    """A `Guard`."""

    def as_model(self) -> Classifier: ...


def _is_hub_name(source: str | Path) -> bool:
    """`name` or `owner/name`, unless it is plainly meant as a path, which should not be sent to the Hub."""
    return (
        isinstance(source, str)
        and re.fullmatch(r"(\w[\w.-]*/)?\w[\w.-]*", source, re.ASCII) is not None
        and not source.endswith((".ckpt", ".pt", ".pth", ".bin", *checkpoint.FOREIGN_MODELS))
        and not source.startswith("runs/")
        and not Path(source).exists()
    )


def load(
    source: str | Path, device: str = "auto", positive: str | None = None, threshold: float | None = None
) -> NeuralClassifier:
    """A model from a checkpoint, a run's folder, or a Hugging Face name or folder.

    `auto` takes a CUDA GPU if there is one. With `positive`, the model is a filter that raises that class from a score
    of `threshold` (0.5) up. A checkpoint keeps both, unless you give others.
    """
    path = Path(source).expanduser()
    if any((path / name).is_file() for name in ("config.json", "adapter_config.json")) or _is_hub_name(source):
        model = pretrained.load_pretrained(str(path) if path.exists() else str(source))
    else:
        model = checkpoint.load(path / "model.ckpt" if path.is_dir() else path)
    if model.filter and positive in (None, model.filter.positive):
        positive = model.filter.positive
        threshold = model.filter.threshold if threshold is None else threshold
    if model.network.independent and positive is None:
        raise TextwardError(
            f"{source} is a multi-label model, with a score for each of {', '.join(model.scored)}. Say which one "
            f"matters, as in positive={model.scored[0]}."
        )
    model = model.with_filter(positive, threshold)
    device = resolve_device(device)
    try:
        model.network.to(device).eval()
    except (RuntimeError, AssertionError) as error:
        raise TextwardError(f"Cannot use the device '{device}' ({first_line(error)}). Try cpu.") from error
    return model


def from_callable(
    fn: Callable[[list[str]], Any],
    labels: Sequence[str] = (),
    batch_size: int = 64,
    positive: str | None = None,
    threshold: float | None = None,
) -> Classifier:
    """A black-box model. `fn` maps a list of texts to probabilities, texts x classes, in the order of `labels`.

    With `positive` it is a filter, as for `load`. Then `fn` may give a sigmoid for each label, or one score a text.
    """
    return FunctionClassifier(fn, labels, batch_size, positive, threshold)


def from_url(url: str, positive: str | None = None, threshold: float | None = None, **settings: Any) -> Classifier:
    """A black-box model behind an endpoint that speaks Hugging Face's text-classification format.

    `settings` are `batch_size`, `timeout`, `retries`, `wake_timeout`, `token_env` and `parameters`. With `positive` it
    is a filter, as for `load`.
    """
    from textward.models.remote import Http, RemoteClassifier

    return RemoteClassifier(url, Component.of(Http, settings, "http.").make(), positive, threshold)


def export(model: NeuralClassifier, folder: str | Path) -> None:
    """Write a transformer to a new or empty folder that `transformers` loads."""
    pretrained.export(model, Path(folder))


def attack(
    model: Classifier | HasModel,
    texts: Iterable[str],
    labels: Iterable[int | str],
    recipe: str | Attack = "pwws",
    seed: int = 0,
    progress: bool = False,
    detector: Detector | None = None,
    **settings: Any,
) -> list[AttackResult]:
    """Attack each text, and return one result for each, in order.

    `labels` are the true classes, as numbers or names. `settings` go to the recipe: `max_rate` (0.25),
    `target_score`, `target_class`, `budget`, `constraints`, `lexicon` and the rest of `Attack`'s, and any of its own.
    Given a fitted `detector`, the attack is adaptive: it must also stay under that detector's threshold.
    `model` may be a `Guard`, which a success must get past unflagged.
    """
    if isinstance(recipe, Attack):
        chosen = type(recipe)(**recipe.settings() | settings)
    else:
        chosen = Attack.choose_one({"name": recipe, **settings}).make()
    if isinstance(model, HasModel):
        model = model.as_model()
    evasion = getattr(model, "evasion", None)
    if detector is not None:
        if detector.threshold is None:
            raise TextwardError("The detector has no threshold yet. Call fit first.")
        chosen = adaptive(chosen)
        evasion = Evasion(detector.score, detector.threshold, detector.spread)
    split = Split(as_texts(texts), as_labels(labels, _checked(model).labels))
    if len(split.texts) != len(split.labels):
        raise TextwardError(f"There are {len(split)} texts but {len(split.labels)} labels. Give one label a text.")
    return run_attack(model, chosen, split, seed=seed, evasion=evasion, progress=chosen.name if progress else None)


def substitutes(text: str, recipe: str = "pwws", device: str = "auto", **settings: Any) -> list[Edit]:
    """Every single edit that the recipe's threat allows. `settings` are as for `attack`, such as `constraints`."""
    [text] = as_texts([text])
    threat = Attack.choose_one({"name": recipe, **settings}).make().word_threat()
    return single_edits(threat, text, resolve_device(device))


def read_attacks(path: str | Path) -> list[AttackResult]:
    """The results in one of textward's `.jsonl` logs, or in a CSV log of TextAttack's."""
    path = Path(path).expanduser()
    return read_log(path) if path.suffix.lower() == ".jsonl" else textattack_csv.read_csv(path)


def write_attacks(results: Iterable[AttackResult], path: str | Path) -> None:
    """Write a new file: `.jsonl` in textward's format, or `.csv` in TextAttack's."""
    path = Path(path).expanduser()
    writers = {".jsonl": write_log, ".csv": textattack_csv.write_csv}
    if path.suffix.lower() not in writers:
        raise TextwardError(f"Cannot write {path}. End its name in .jsonl or .csv.")
    if path.exists():
        raise TextwardError(f"{path} already exists. Choose another name.")
    writers[path.suffix.lower()](path, results)


_hub_judge = lru_cache(maxsize=1)(load)  # consulted after every attack. A local file may change, so is read again.


def quality(
    results: Sequence[AttackResult],
    similarity: bool | str = True,
    acceptability: bool | str = False,
    device: str = "auto",
    naturalness: bool | str = False,
) -> Json:
    """The success rate, words changed and queries of any results, and the meaning and grammar of their successes.

    `similarity`, `acceptability` and `naturalness` are each True for the usual model, False to skip it, or a model's
    name or folder.
    """
    return as_json(with_quality(summarise(results), results, similarity, acceptability, naturalness, device))


def with_quality(
    figures: AttackFigures,
    results: Sequence[AttackResult],
    similarity: bool | str,
    acceptability: bool | str,
    naturalness: bool | str,
    device: str,
) -> AttackFigures:
    if similarity:
        encoder = ENCODER if similarity is True else similarity
        figures = replace(figures, meaning=qualities.similarity(results, encoder, resolve_device(device)))
    if acceptability:
        name = qualities.ACCEPTABILITY if acceptability is True else acceptability
        judge = (_hub_judge if _is_hub_name(name) else load)(name, resolve_device(device))
        figures = replace(figures, grammar=qualities.acceptability(results, judge, name))
    if naturalness:
        name = JUDGE if naturalness is True else naturalness
        figures = replace(figures, accepted=qualities.natural_share(results, name, resolve_device(device)))
    return figures


def to_textattack(model: Classifier) -> Any:
    """The model as a TextAttack `ModelWrapper`, to build that library's recipes on."""
    require_textattack()
    from textward.attacks.peer.running import Wrapper

    return Wrapper(_checked(model))


def detector(name: str, model: Classifier, **settings: Any) -> Detector:
    """A detector of attacks on `model`, with `fit`, `score` and `flag`."""
    return Detector.choose_one({"name": name, **settings}).make(model=_checked(model))


def _checked(model: object) -> Classifier:
    if not isinstance(model, Classifier):
        raise TextwardError(f"Expected a model from textward.load or from_callable, not {type(model).__name__}.")
    return model
