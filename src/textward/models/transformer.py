"""Any sequence classifier of the `transformers` library, as a Network."""

import json
from contextvars import ContextVar
from typing import Any

import torch
from torch import nn

from textward.errors import TextwardError
from textward.models.devices import attention_for_any_shape
from textward.models.network import Head, Network
from textward.storage import Json

# In a config: the model had no padding id of its own, so a text that ends in ours is still read to its end.
READS_LAST_TOKEN = "reads_last_token"
# What `classify` wants the next call of the embedding to return. Each thread has its own.
_EMBEDDED: ContextVar[torch.Tensor | None] = ContextVar("embedded", default=None)


def _substitute(module: nn.Module, inputs: Any, output: torch.Tensor) -> torch.Tensor:
    embedded = _EMBEDDED.get()
    _EMBEDDED.set(None)  # a decoder may call the same module again, with other ids
    return output if embedded is None else embedded


class FastLinear(nn.Linear):
    """Scores in float32 through oneDNN, which on some CPUs is twice as fast as torch's default."""

    def forward(self, input: torch.Tensor) -> torch.Tensor:
        scoring = not (torch.is_grad_enabled() or torch.is_autocast_enabled("cpu"))
        if scoring and input.is_cpu and input.dtype == torch.float32 and torch.backends.mkldnn.is_available():
            return torch.ops.mkldnn._linear_pointwise(input, self.weight, self.bias, "none", [], "")
        return super().forward(input)


def _inert(settings: Any) -> Any:
    """Settings without those through which `transformers` can fetch or import code."""
    if not isinstance(settings, dict):
        return settings
    marks = ("implementation", "auto_map", "custom_pipelines", "quantization", "kernel")
    return {
        key: _inert(value)
        for key, value in settings.items()
        if not str(key).startswith("_") and (isinstance(value, int) or not any(mark in str(key) for mark in marks))
    }


def make_config(settings: Json) -> Any:
    """The config of an architecture that is built into `transformers`."""
    from transformers import CONFIG_MAPPING

    kind = settings.get("model_type")
    if kind not in CONFIG_MAPPING:
        raise TextwardError(
            f"transformers has no architecture '{kind}', and textward never runs a model's own code. "
            "Upgrade transformers, or load the model yourself and pass it to textward.from_callable."
        )
    return CONFIG_MAPPING[kind].from_dict(_inert(settings))


def config_of(transformer: Any) -> Json:
    """Plain data for `make_config`."""
    settings = json.loads(transformer.config.to_json_string(use_diff=False))
    return {key: value for key, value in _inert(settings).items() if key != "transformers_version"}


def cpu_batch_tokens(transformer: Any) -> int:
    """512 tokens suit a width of 768. A narrower model needs more to cover the overhead of a call."""
    return min(4096, max(512, 512 * 768 // getattr(transformer.config, "hidden_size", 768)))


class TransformerNetwork(Network):
    kind = "transformer"

    def __init__(self, transformer: Any) -> None:
        super().__init__()
        self.transformer = transformer
        self.cpu_batch_tokens = cpu_batch_tokens(transformer)
        config = transformer.config
        self.independent = config.num_labels == 1 or config.problem_type == "multi_label_classification"
        self.embedding.register_forward_hook(_substitute)
        for part in transformer.modules():
            if type(part) is nn.Linear:
                part.__class__ = Head if part.out_features == config.num_labels else FastLinear

    @classmethod
    def from_config(cls, settings: Json) -> "TransformerNetwork":
        from transformers import AutoModelForSequenceClassification

        return cls(
            AutoModelForSequenceClassification.from_config(make_config(settings), trust_remote_code=False).float()
        )

    def config(self) -> Json:
        return config_of(self.transformer)

    @property
    def embedding(self) -> nn.Embedding:
        model = self.transformer
        return (model.base_model.get_encoder() if model.config.is_encoder_decoder else model).get_input_embeddings()

    def forward(self, ids: torch.Tensor, lengths: torch.Tensor) -> torch.Tensor:
        return self.classify(None, ids, lengths)

    def classify(self, embedded: torch.Tensor | None, ids: torch.Tensor, lengths: torch.Tensor) -> torch.Tensor:
        """Each row gets the logits that `transformers` gives its text alone."""
        config = self.transformer.config
        real = torch.arange(ids.shape[1], device=ids.device) < lengths[:, None]
        # A decoder finds a text's end by its config's padding id, which need not be the tokenizer's.
        if getattr(config, READS_LAST_TOKEN, False):
            embedded = self.embed(ids) if embedded is None else embedded
            ids = ids.masked_fill(ids == config.pad_token_id, int(config.pad_token_id == 0))
        ids = ids.masked_fill(~real, config.pad_token_id)
        if not config.is_encoder_decoder:
            return self._logits(embedded, ids, real)
        # These refuse a batch whose texts differ in how often they spell out the end token.
        ends = (ids == config.eos_token_id).sum(1)
        groups = [(ends == count).nonzero()[:, 0] for count in ends.unique()]
        logits = [self._logits(None if embedded is None else embedded[rows], ids[rows], real[rows]) for rows in groups]
        return torch.cat(logits)[torch.cat(groups).argsort()]

    def _logits(self, embedded: torch.Tensor | None, ids: torch.Tensor, real: torch.Tensor) -> torch.Tensor:
        # Not `inputs_embeds`: BART refuses it, and others need the ids to number positions or find the last token.
        _EMBEDDED.set(embedded)
        try:
            with attention_for_any_shape(ids.device):
                return self.transformer(input_ids=ids, attention_mask=real.long(), return_dict=True).logits
        finally:
            _EMBEDDED.set(None)
