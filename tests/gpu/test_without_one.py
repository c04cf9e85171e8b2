"""What a CPU can show of the GPU path."""

from collections import Counter

import numpy as np
import pytest
import torch
from helpers import LABELS, bag_of_words
from stand_ins import NATIVE, offline
from torch.overrides import TorchFunctionMode

import textward
from textward.defenses import Defense
from textward.defenses.objective import with_gradient
from textward.models import batching
from textward.models.helpers import LanguageModel, MaskedLM, SentenceEncoder
from textward.models.recurrent import RecurrentNetwork
from textward.models.tokenizer import pad

META = torch.device("meta")


@pytest.fixture
def one_thread():
    """Torch's modes do not reach the threads that run batches side by side."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


class Calls(TorchFunctionMode):
    def __init__(self):
        super().__init__()
        self.counts = Counter()

    def __torch_function__(self, function, types, arguments=(), options=None):
        self.counts[function.__name__] += 1
        return function(*arguments, **options or {})


def waits(work):
    """How often `work` would make the host wait for a GPU."""
    with Calls() as calls:
        work()
    return calls.counts["cpu"] + calls.counts["item"]


@pytest.mark.parametrize("recipe", NATIVE)
def test_an_attack_makes_every_tensor_on_a_stated_device(recipe, model, sample, stand_ins, one_thread):
    def attack():
        return textward.attack(model, sample.texts[:6], sample.labels[:6], recipe, **offline(recipe, stand_ins))

    expected = attack()  # which also loads the helper models
    with META:
        assert attack() == expected


@pytest.mark.parametrize("name", ["freelb", "dne", "online", "sem"])
def test_a_loss_makes_every_tensor_on_a_stated_device(name, model, sample):
    defense = Defense.choose_one(name).make()
    model = defense.prepare(model, sample.texts)
    objective = defense.objective(model, sample.texts)
    batch = (*pad(model.encode(sample.texts), 0), torch.tensor(sample.labels))
    with META:
        loss, _ = objective(batch, 1.0)
    assert loss.item() > 0


def test_transfers_do_not_grow_with_the_number_of_candidates(model, stand_ins, one_thread):
    encoder = SentenceEncoder.load(stand_ins["encoder"], "cpu")
    masked = MaskedLM.load(stand_ins["masked_lm"], "cpu")
    language = LanguageModel.load(stand_ins["language_model"], "cpu")
    for count in (1, 40):
        texts = [f"a good {word}" for word in model.tokenizer.words[-count:]]
        spans = [(text, [((2, 6), ["good", "fine"]), ((0, 1), ["a", "the"])]) for text in texts]
        assert waits(lambda texts=texts: model.predict_proba(texts)) == 1
        assert waits(lambda texts=texts: encoder(texts, False)) == 1
        assert waits(lambda texts=texts: masked([(text, [(0, 1), (2, 6)], 5, False) for text in texts], False)) == 1
        assert waits(lambda spans=spans: language(spans, False)) == 1


def test_the_swaps_of_a_batch_wait_twice(model, sample):
    objective = Defense.choose_one("online").make().objective(model, sample.texts)
    batch = (*pad(model.encode(sample.texts), 0), torch.tensor(sample.labels))
    assert waits(lambda: objective(batch, 1.0)) == 2


def test_batches_follow_the_model_and_the_free_memory(monkeypatch, tmp_path):
    def tokens(hidden_size, gigabytes):
        monkeypatch.setattr(batching, "_free_memory", lambda device: gigabytes * 10**9)
        return batching.gpu_batch_tokens(RecurrentNetwork(9, 2, 8, hidden_size, 2, True, 0), META)

    assert tokens(100, 8) == pytest.approx(4 * tokens(100, 2), rel=0.01)
    assert tokens(100, 8) == pytest.approx(4 * tokens(400, 8), rel=0.01)


def test_a_device_that_runs_out_of_memory_gets_smaller_batches(monkeypatch):
    monkeypatch.setattr(batching, "_free_memory", lambda device: 10**12)
    rows = [bytes(4 * (1 + row % 50)) for row in range(900)]
    network = torch.nn.Linear(2, 2)

    def work(batch, ids, lengths, most=3000):
        if ids.numel() > most:
            raise torch.OutOfMemoryError
        return batch

    assert sorted(np.concatenate(batching.run_padded(rows, 0, network, META, 1, work))) == list(range(900))
    assert batching.gpu_batch_tokens(network, META) == 2048
    with pytest.raises(textward.TextwardError, match="even one text"):
        batching.run_padded(rows, 0, network, META, 1, lambda *given: work(*given, most=10))


@pytest.mark.parametrize(("tokens", "in_flight"), [(0, 128), (3200, 400)])
def test_enough_searches_are_in_flight_to_fill_a_batch(tokens, in_flight):
    sizes = []
    model = textward.from_callable(lambda texts: sizes.append(len(texts)) or [[1, 0]] * len(texts), LABELS, 10_000)
    model.batch_tokens = lambda: tokens
    textward.attack(model, [f"good {number:05}" for number in range(500)], [1] * 500)  # of two tokens each
    assert sizes[0] == in_flight


def test_a_black_box_has_its_helper_models_on_the_gpu(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    assert bag_of_words({}).device.type == "cuda"


def test_an_inner_gradient_does_not_round_to_zero_in_float16():
    layer = torch.nn.Linear(4, 1)
    with torch.autocast("cpu", torch.float16):
        _, gradient = with_gradient(layer, torch.ones(1, 4), lambda point: layer(point).float().sum() * 1e-8)
    torch.testing.assert_close(gradient, layer.weight.detach() * 1e-8, rtol=0.05, atol=1e-10)
