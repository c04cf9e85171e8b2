"""The Classifier for a PyTorch network: modes, precision, batching and gradients."""

import copy
import hashlib
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, TypedDict

import numpy as np
import torch
from torch import nn

from textward.models.batching import gpu_batch_tokens, run_padded
from textward.models.classifier import Classifier, GainQuery, Precision, View
from textward.models.devices import fetched, full_float32, has_bfloat16, sent
from textward.models.filter import DEFAULT_THRESHOLD, Filter
from textward.models.network import Head, Network, gradients, word_vectors
from textward.models.subword import Subwords
from textward.models.tokenizer import ID_BYTES, Row, Tokenizer, flat
from textward.storage import digest
from textward.text import Swap, Swaps

_MOST_CHARACTERS_A_TOKEN = 20
_SPECIAL_TOKENS = 4


class Extras(TypedDict, total=False):
    """What travels in a checkpoint beside the model, as plain data and tensors."""

    data: Mapping[str, Any]  # which data trained it
    training: Mapping[str, Any]  # the `step` that was kept, and the `history`
    detectors: dict[str, Mapping[str, Any]]


@contextmanager
def evaluating(module: nn.Module) -> Iterator[None]:
    """Put `module` in eval mode, then give each of its parts back the mode it had."""
    modes = [(part, part.training) for part in module.modules()]
    module.eval()
    try:
        yield
    finally:
        for part, training in modes:
            part.training = training


@contextmanager
def without_dropout(module: nn.Module) -> Iterator[None]:
    """Eval mode in which gradients can be taken."""
    with evaluating(module):
        for part in module.modules():
            # cuDNN refuses a backward pass in eval mode. With no dropout inside, the modes are the same.
            if isinstance(part, nn.RNNBase) and not part.dropout:
                part.train()
        yield


class NeuralClassifier(Classifier):
    """A network with its tokenizer. It leaves modes, gradients and random state as it found them."""

    has_gradients = True

    def __init__(
        self,
        network: Network,
        tokenizer: Tokenizer,
        labels: Sequence[str],
        extras: Extras | None = None,
        filter: Filter | None = None,
    ) -> None:
        self.network = network
        self.tokenizer = tokenizer
        self.scored = tuple(labels)  # the network's own classes
        self.filter = filter
        self.labels = filter.labels if filter else self.scored
        self.extras: Extras = extras or {}
        self.unknown_token = tokenizer.unknown_token
        self.known_words = tokenizer if isinstance(tokenizer, Subwords) else getattr(tokenizer, "ids", ())
        self.cheap = network.kind == "recurrent"
        self.caveats = network.caveats
        self._fast = network

    @property
    def device(self) -> torch.device:
        return self.network.embedding.weight.device

    def with_filter(self, positive: str | None, threshold: float | None = None) -> "NeuralClassifier":
        """The same network, deciding by one class's score, or given None by its top class."""
        chosen = Filter.of(self.scored, positive, threshold, self.network.independent)
        extras = self.extras.copy()
        if not self._decides_alike(chosen):  # detectors are fitted to a decision
            extras.pop("detectors", None)
        return NeuralClassifier(self.network, self.tokenizer, self.scored, extras, chosen)

    def _decides_alike(self, other: Filter | None) -> bool:
        if self.filter is None and other is not None:
            return other.labels == self.labels and other.threshold == DEFAULT_THRESHOLD
        return other == self.filter

    def _decided_on(self, logits: torch.Tensor) -> torch.Tensor:
        """Log-probabilities of `labels`, on the host."""
        logits = logits.cpu().double()
        return (self.filter.two_logits(logits) if self.filter else logits).log_softmax(1)

    def batch_tokens(self) -> int:
        return 0 if self.device.type == "cpu" else gpu_batch_tokens(self.network, self.device)

    def weights_digest(self) -> str:
        """Unlike the fingerprint, this does not depend on any library's version."""
        digests = (
            hashlib.sha256(weight.numpy(force=True).tobytes()).hexdigest() for weight in self.network.parameters()
        )
        return digest(sorted(digests))

    def fingerprint(self) -> str:
        threshold = [self.filter.threshold] if self.filter else []
        return digest([self.weights_digest(), self.network.config(), self.tokenizer.state(), self.labels, *threshold])

    def encode(self, texts: Sequence[str]) -> list[Row]:
        return self.tokenizer.encode(texts)

    def view(self, text: str) -> View:
        return self.tokenizer.view(text)

    def full_view(self, text: str) -> View:
        return self.tokenizer.view(text, full=True)

    def seen(self, text: str) -> str:
        return self.tokenizer.seen(text)

    def sees_all_of(self, text: str) -> bool:
        window = self.tokenizer.max_length
        if len(text) > _MOST_CHARACTERS_A_TOKEN * window:  # which spares encoding a very long text many times
            return False
        surely_fits = text.isascii() and len(text) + _SPECIAL_TOKENS < window
        return surely_fits or len(self.encode([text])[0]) < window * ID_BYTES

    def encode_variants(self, view: View, variants: Sequence[Swaps]) -> list[Row]:
        return self.tokenizer.encode_variants(view, variants)

    @contextmanager
    def session(self, precision: Precision = "float32") -> Iterator[str]:
        if precision == "auto":
            # On a GPU, torch gives an LSTM's weights to cuDNN as one block only in other types than bfloat16.
            suits = self.device.type == "cpu" or self.network.kind != "recurrent"
            precision = "bfloat16" if suits and has_bfloat16(self.device) else "float32"
        with ExitStack() as stack:
            # A trainer may call from inside inference mode, which blocks gradients, or inside autocast.
            stack.enter_context(torch.inference_mode(False))
            stack.enter_context(torch.autocast(self.device.type, enabled=False))
            stack.enter_context(full_float32(self.device))
            stack.enter_context(without_dropout(self.network))
            stack.callback(setattr, self, "_fast", self._fast)
            # A detector's float32 session may open inside an attack's.
            self._fast = (
                copy.deepcopy(self.network).requires_grad_(False).bfloat16()
                if precision == "bfloat16"
                else self.network
            )
            yield precision

    def _run[T](self, rows: Sequence[Row], work: Callable[[list[int], torch.Tensor, torch.Tensor], T]) -> list[T]:
        tokens = self.network.cpu_batch_tokens
        stepwise = self.network.kind == "recurrent"
        return run_padded(rows, self.tokenizer.pad_id, self.network, self.device, tokens, work, stepwise)

    def _log_proba(self, inputs: Sequence[Row], fast: bool) -> np.ndarray:
        network = self._fast if fast else self.network

        @torch.no_grad()
        def score(batch: list[int], ids: torch.Tensor, lengths: torch.Tensor) -> tuple[list[int], torch.Tensor]:
            return batch, network(ids, lengths)

        batches, logits = zip(*self._run(inputs, score), strict=True)
        return self._decided_on(torch.cat(logits)).numpy()[np.argsort(np.concatenate(batches))]

    def features(self, inputs: Sequence[Row]) -> tuple[np.ndarray, np.ndarray]:
        seen = threading.local()

        @torch.no_grad()
        def read(batch: list[int], ids: torch.Tensor, lengths: torch.Tensor) -> tuple[torch.Tensor, ...]:
            seen.states = []
            logits = self.network(ids, lengths)
            if len(seen.states) > 1 and len(batch) > 1:  # the network took the rows in groups, so their order is lost
                rows = [read([row], ids[[place]], lengths[[place]]) for place, row in enumerate(batch)]
                return tuple(map(torch.cat, zip(*rows, strict=True)))
            states = seen.states[-1]
            if states.ndim == 3:  # a decoder scores every token, and keeps the last
                states = states[
                    torch.arange(len(states), device=states.device), lengths.repeat(len(states) // len(batch)) - 1
                ]
            states = states.view(-1, len(batch), states.shape[1]).mean(0)  # over the members of an ensemble
            return torch.tensor(batch, device="cpu"), states.float(), logits

        heads = [part for part in self.network.modules() if isinstance(part, Head)]
        with heads[-1].register_forward_pre_hook(lambda _, given: seen.states.append(given[0])):
            rows, states, logits = map(torch.cat, zip(*self._run(inputs, read), strict=True))
        order = rows.argsort()
        return states.cpu()[order].numpy(), self.decision.classes(self._decided_on(logits)[order].numpy())

    def gains(self, queries: Sequence[GainQuery]) -> list[np.ndarray]:
        rows, owners = zip(*(self.tokenizer.align(query.view, query.swaps) for query in queries), strict=True)
        gains: dict[int, torch.Tensor] = {}

        def estimate(batch: list[int], ids: torch.Tensor, lengths: torch.Tensor) -> None:
            labels = sent(np.array([queries[row].label for row in batch]), self.device)
            found, _ = gradients(self._fast, ids, lengths, labels, self.filter)
            for row, gradient in zip(batch, found, strict=True):
                gains[row] = self._estimate(queries[row], owners[row], gradient)

        self._run(rows, estimate)
        return [part.numpy() for part in fetched([gains[row] for row in range(len(queries))])]

    @torch.no_grad()
    def _estimate(self, query: GainQuery, owners: np.ndarray, gradient: torch.Tensor) -> torch.Tensor:
        """Gradient times (new - old embedding). A word of several pieces counts as their mean."""
        by_word = gradient.new_zeros(len(query.view.document.words) + 1, gradient.shape[1])
        by_word.index_add_(0, sent(owners + 1, self.device), gradient[: len(owners)])
        if query.options is None:
            pieces = np.bincount(owners + 1, minlength=len(by_word)).clip(min=1)
            return (by_word.abs().sum(1) / sent(pieces, self.device))[1:]
        view = query.view
        if view.shifts is None or view.shifts[0] is not query.options:
            view.shifts = (query.options, *self._shifts(view, query.options))
        _, indices, shifts = view.shifts
        return torch.linalg.vecdot(by_word.index_select(0, indices + 1), shifts)

    def _shifts(self, view: View, options: Sequence[Swap]) -> tuple[torch.Tensor, torch.Tensor]:
        indices = sent(np.array([index for index, _ in options]), self.device)
        new = self._vectors([word for _, word in options])
        return indices, new.sub_(self._vectors(view.words).index_select(0, indices))

    def _vectors(self, words: Sequence[str]) -> torch.Tensor:
        return word_vectors(self.network, *flat(self.tokenizer.encode_words(words), self.device))
