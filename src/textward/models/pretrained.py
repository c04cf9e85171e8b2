"""Hugging Face models: loading them from the Hub or a folder, and exporting ours."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch

from textward.errors import TextwardError, first_line
from textward.models.neural import NeuralClassifier
from textward.models.subword import Subwords
from textward.models.tokenizer import pack, pad
from textward.models.transformer import READS_LAST_TOKEN, TransformerNetwork, make_config
from textward.storage import Json, replacing, write_json, write_text

_CLASSIFIER = "AutoModelForSequenceClassification"
_USUAL_WINDOW = 512
# Constants that older versions saved, and what pretraining leaves beside a classifier that never reads it.
_NEVER_READ = re.compile(r"(position_ids|token_type_ids|inv_freq|masked_bias|attn\.bias)$|\.pooler\.|^(cls|lm_head)\.")
_NO_LIMIT = 10**9  # a tokenizer that states no maximum length reports a huge one


@contextmanager
def _quiet() -> Iterator[None]:
    """What `transformers` would warn of, such as a new head, is checked here."""
    from transformers import logging

    level = logging.get_verbosity()
    logging.set_verbosity_error()
    try:
        yield
    finally:
        logging.set_verbosity(level)


def _from_pretrained(name: str, auto_class: str, labels: Sequence[str] | None) -> tuple[Any, Any, dict[str, list[str]]]:
    import transformers
    from transformers import AutoTokenizer, PretrainedConfig

    if transformers.utils.find_adapter_config_file(name):
        raise TextwardError(
            f"{name} holds a PEFT adapter, not a whole model. Merge it into its base with merge_and_unload(), and "
            "save that and its tokenizer to a new folder."
        )
    settings, _ = PretrainedConfig.get_config_dict(name)
    if not settings:
        raise OSError("it has no config.json")
    if settings.get("quantization_config"):
        raise TextwardError(
            f"{name} is quantized, and textward reads only plain weights. Use the model that it was made from, or load "
            "it yourself and pass it to textward.from_callable."
        )
    if labels is not None:
        settings = {key: value for key, value in settings.items() if key not in ("num_labels", "problem_type")}
        settings |= {"id2label": dict(enumerate(labels)), "label2id": {label: n for n, label in enumerate(labels)}}
    config = make_config(settings)
    tokenizer = AutoTokenizer.from_pretrained(name, config=config, trust_remote_code=False)
    model, report = getattr(transformers, auto_class).from_pretrained(
        name,
        config=config,
        dtype=torch.float32,
        trust_remote_code=False,
        ignore_mismatched_sizes=labels is not None,
        output_loading_info=True,
    )
    return model, tokenizer, report


def _refuse_unused_weights(name: str, model: Any, unused: Sequence[str], whole: bool) -> None:
    """A tensor that the architecture has no place for was part of the model that its author ran.

    Unless the `whole` model is wanted, a part that the architecture lacks altogether may be another task's head.
    """
    layers = {path for path, part in model.named_modules() if hasattr(part, "weight")}
    layers |= {f"{model.base_model_prefix}.{path}" for path in layers}
    for key in sorted(unused):
        if (whole or key.rpartition(".")[0] in layers) and not _NEVER_READ.search(key):
            raise TextwardError(
                f"{name} holds the tensor {key}, which a {type(model).__name__} does not use, so its predictions "
                "would be wrong. Load it with its own code, and pass it to textward.from_callable."
            )


def _window(model: Any, tokenizer: Any) -> int:
    positions = getattr(model.config, "max_position_embeddings", None) or _NO_LIMIT
    table = getattr(getattr(model.base_model, "embeddings", None), "position_embeddings", None)
    if (reserved := getattr(table, "padding_idx", None)) is not None:  # RoBERTa counts on from its padding id
        positions -= reserved + 1
    window = min(tokenizer.model_max_length, positions if positions > 0 else _NO_LIMIT)
    return window if window < _NO_LIMIT else _USUAL_WINDOW


def fetch(
    name: str, auto_class: str, labels: Sequence[str] | None = None, max_length: int | None = None
) -> tuple[Any, Subwords, list[str]]:
    """A model, its tokenizer, and the names of the weights that it lacks. No code of the model's own is run."""
    try:
        with _quiet():
            model, tokenizer, report = _from_pretrained(name, auto_class, labels)
    except TextwardError:
        raise
    except Exception as error:  # the Hub's client, the weight readers and transformers each have their own kinds
        raise TextwardError(
            f"Could not load the model '{name}' ({first_line(error)}). Check the name or the folder, and the "
            "connection to the Hugging Face Hub."
        ) from error
    special = {role: token for role, token in tokenizer.special_tokens_map.items() if isinstance(token, str)}
    missing = sorted(report["missing_keys"])
    whole = auto_class == _CLASSIFIER and labels is None and not missing
    _refuse_unused_weights(name, model, report["unexpected_keys"], whole)
    if not hasattr(tokenizer, "backend_tokenizer"):
        raise TextwardError(
            f"{name} has a {type(tokenizer).__name__}, which runs only in Python and cannot say where its tokens lie "
            "in a text. Load it with transformers, and pass it to textward.from_callable."
        )
    if len(tokenizer) <= len(tokenizer.all_special_ids):
        raise TextwardError(f"{name} has no tokenizer that `tokenizers` can run. Save its tokenizer.json beside it.")
    special.setdefault("pad_token", tokenizer.eos_token)
    window = min(_window(model, tokenizer), max_length or _NO_LIMIT)
    subwords = Subwords(tokenizer.backend_tokenizer.to_str(), special, window, tokenizer.truncation_side)
    probes = ["Don't  stop, café!", f"a {' '.join(filter(None, special.values()))}", "one " * window + "two"]
    if subwords.encode(probes) != list(map(pack, tokenizer(probes, truncation=True, max_length=window)["input_ids"])):
        raise TextwardError(
            f"The tokenizer of {name} does more than its tokenizer.json says, so texts would be misread. Load it with "
            "transformers, and pass it to textward.from_callable."
        )
    return model, subwords, missing


def load_pretrained(name: str, labels: Sequence[str] | None = None, max_length: int | None = None) -> NeuralClassifier:
    """A trained classifier or, given `labels`, a model to fine-tune for them."""
    model, subwords, missing = fetch(name, _CLASSIFIER, labels, max_length)
    config = model.config
    if labels is None and missing:
        raise TextwardError(
            f"{name} is not a trained classifier: it lacks {missing[0]}. Fine-tune it with "
            f"`textward train model=bert model.name={name}`."
        )
    if config.problem_type == "regression":
        raise TextwardError(f"{name} does regression. textward needs a model that scores classes.")
    if getattr(config, "pad_token_id", None) not in range(config.get_text_config().vocab_size):
        config.pad_token_id = subwords.pad_id
        setattr(config, READS_LAST_TOKEN, labels is None)
    names = [str(config.id2label[number]) for number in range(config.num_labels)]
    classifier = NeuralClassifier(TransformerNetwork(model).eval(), subwords, names)
    _refuse_if_padding_matters(classifier, name)
    return classifier


@torch.no_grad()
def _refuse_if_padding_matters(model: NeuralClassifier, name: str) -> None:
    rows = model.encode(["good", "a far longer text than the first one"])
    alone, padded = (model.network(*pad(batch, model.tokenizer.pad_id))[0] for batch in (rows[:1], rows))
    if not np.allclose(alone, padded, atol=1e-3):
        raise TextwardError(
            f"{name} changes its prediction when a text is padded on the right, so batches would give wrong "
            "results. Pass it to textward.from_callable instead."
        )


def export(model: NeuralClassifier, folder: Path) -> None:
    """Write a folder that `transformers` loads."""
    network = model.network
    tokenizer = model.tokenizer
    if not (isinstance(network, TransformerNetwork) and isinstance(tokenizer, Subwords)):
        raise TextwardError(
            "Only transformers can be exported, and not those of sem or dne, which would lose their defense. "
            "Use this model through textward.load."
        )
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise TextwardError(f"{folder} is not an empty folder. Choose another.")
    with replacing(folder) as scratch, _quiet():
        network.transformer.save_pretrained(scratch)
        if getattr(network.transformer.config, READS_LAST_TOKEN, False):
            saved = json.loads((scratch / "config.json").read_bytes())
            write_json(scratch / "config.json", saved | {"pad_token_id": None})
        write_text(scratch / "tokenizer.json", tokenizer.definition)
        # This class name is the one that transformers 4 and 5 both know.
        settings: Json = {
            "tokenizer_class": "PreTrainedTokenizerFast",
            "model_input_names": ["input_ids", "attention_mask"],
        }
        settings |= {"model_max_length": tokenizer.max_length, "truncation_side": tokenizer.truncation_side}
        write_json(scratch / "tokenizer_config.json", settings | tokenizer.special)
