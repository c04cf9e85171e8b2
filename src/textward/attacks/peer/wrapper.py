"""A textward model as TextAttack sees one."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from textattack.models.wrappers import ModelWrapper

from textward.errors import TextwardError
from textward.models import Classifier
from textward.models.classifier import GainQuery
from textward.text import Document


class Wrapper(ModelWrapper):
    """TextAttack gets scores and gradients but never the network, so it cannot leave a mode or a gradient behind."""

    def __init__(self, model: Classifier) -> None:
        self.model = model
        self.max_length = getattr(getattr(model, "tokenizer", None), "max_length", 512)

    def __call__(self, texts: Sequence[str], **_: Any) -> np.ndarray:
        return np.exp(self.model.predict_log_proba(texts))

    def _tokenize(self, inputs: Sequence[str]) -> list[list[str]]:
        return [Document(text).words for text in inputs]

    def get_grad(self, text_input: str) -> dict[str, np.ndarray]:
        """For each word, only the gradient's size, which is all that a ranking by gradient uses."""
        if not self.model.has_gradients:
            raise TextwardError("This recipe needs gradients, which a black box does not give. Use pwws.")
        query = GainQuery(self.model.view(text_input), (), int(self.model.predict([text_input])[0]), None)
        with self.model.session():
            return {"gradient": self.model.gains([query])[0][:, None]}
