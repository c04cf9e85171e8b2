"""The portable checkpoint: tensors and plain containers, read with `weights_only=True`."""

import pickle
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypedDict

import torch

from textward.errors import TextwardError, first_line
from textward.models.coded import Coded
from textward.models.filter import Filter
from textward.models.network import Network
from textward.models.neural import Extras, NeuralClassifier
from textward.models.recurrent import RecurrentNetwork
from textward.models.smoothed import Smoothed
from textward.models.subword import Subwords
from textward.models.tokenizer import Tokenizer
from textward.models.transformer import TransformerNetwork
from textward.models.vocabulary import Vocabulary
from textward.storage import Json, replacing

# Format 2 lacks `filter`, `truncation_side`, `reads_last_token` and last-state pooling.
# Format 1 also lacks `pooling`, `smoothing` and `codes`.
FORMAT_VERSION = 3
KEY = "textward"  # Lightning's checkpoints hold the same entry beside their own, so they load too


FOREIGN_MODELS = (".joblib", ".pkl", ".pickle", ".skops", ".onnx", ".h5", ".keras", ".gguf", ".ftz", ".safetensors")
_KINDS: dict[str, Callable[[Any, Any], tuple[Network, Tokenizer]]] = {
    RecurrentNetwork.kind: lambda network, tokenizer: (RecurrentNetwork(**network), Vocabulary(**tokenizer)),
    TransformerNetwork.kind: lambda network, tokenizer: (
        TransformerNetwork.from_config(network),
        Subwords(**tokenizer),
    ),
}


class State(TypedDict):
    format_version: int
    kind: str
    network: Json
    weights: dict[str, torch.Tensor]
    tokenizer: Json
    labels: list[str]
    filter: tuple[str, float] | None  # the positive class, and its threshold
    extras: Extras


def to_state(model: NeuralClassifier) -> State:
    return {
        "format_version": FORMAT_VERSION,
        "kind": model.network.kind,
        "network": model.network.config(),
        "weights": dict(model.network.state_dict()),
        "tokenizer": model.tokenizer.state(),
        "labels": list(model.scored),
        "filter": (model.filter.positive, model.filter.threshold) if model.filter else None,
        "extras": model.extras,
    }


def from_state(state: State) -> NeuralClassifier:
    if state["format_version"] > FORMAT_VERSION:
        raise TextwardError(
            f"The checkpoint has format {state['format_version']}, and this textward reads up to "
            f"{FORMAT_VERSION}. Upgrade textward."
        )
    shape = dict(state["network"])
    words = dict(state["tokenizer"])
    smoothing = shape.pop("smoothing", None)
    codes = words.pop("codes", None)
    # Building a network draws initial weights, which must not move the caller's random stream.
    with torch.random.fork_rng(devices=[]):
        network, tokenizer = _KINDS[state["kind"]](shape, words)
    network = Smoothed(network, **smoothing) if smoothing else network
    tokenizer = tokenizer if codes is None else Coded(tokenizer, codes)
    network.load_state_dict(state["weights"])
    positive, threshold = state.get("filter") or (None, None)
    filter = Filter.of(state["labels"], positive, threshold, network.independent)
    return NeuralClassifier(network, tokenizer, state["labels"], state["extras"], filter)


def save(model: NeuralClassifier, path: str | Path) -> None:
    state = to_state(model)
    state["weights"] = {name: weight.cpu() for name, weight in state["weights"].items()}
    write({KEY: state}, Path(path))


def write(contents: Any, path: Path) -> None:
    # Given a path, torch would write the scratch file's name into the archive, and equal models would differ.
    with replacing(path) as scratch, scratch.open("wb") as file:
        try:
            torch.save(contents, file)
        except RuntimeError as error:  # which is all that torch says of a full disk
            raise (error.__context__ if isinstance(error.__context__, OSError) else error) from None


def read(path: Path) -> Any:
    """What a checkpoint file holds, once its checksums have been verified, which `torch.load` does not do."""
    if not path.is_file():
        raise TextwardError(f"No checkpoint at {path}. Give the path of a run's model.ckpt.")
    if path.suffix.lower() in FOREIGN_MODELS:
        raise TextwardError(
            f"{path} is another library's model, which textward does not open. Load it yourself, and pass its function "
            "for probabilities to textward.from_callable. For a Hugging Face model, name its folder."
        )
    try:
        with zipfile.ZipFile(path) as archive:
            if archive.testzip():
                raise zipfile.BadZipFile("a checksum does not match")
        with path.open("rb") as file:
            return torch.load(file, map_location="cpu", weights_only=True)
    except pickle.UnpicklingError as error:
        raise TextwardError(
            f"{path} holds more than tensors and plain data, so loading it could run code. "
            "Use a model.ckpt that textward wrote."
        ) from error
    except PermissionError:
        raise
    except Exception as error:
        raise TextwardError(
            f"{path} is damaged or is not a checkpoint ({first_line(error)}). Copy or train it again."
        ) from error


def load(path: Path) -> NeuralClassifier:
    stored = read(path)
    if not isinstance(stored, dict) or KEY not in stored:
        raise TextwardError(
            f"{path} is not a textward checkpoint. Give a run's model.ckpt, or wrap your own model with "
            "textward.from_callable."
        )
    try:
        return from_state(stored[KEY])
    except (KeyError, TypeError, RuntimeError) as error:
        raise TextwardError(f"{path} is damaged ({first_line(error)}). Copy or train it again.") from error
