from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import LABELS

import textward
from textward import TextwardError
from textward.models import checkpoint


def test_a_saved_model_comes_back_the_same(model, sample, tmp_path):
    checkpoint.save(model, tmp_path / "model.ckpt")
    random_state = torch.get_rng_state()
    again = textward.load(tmp_path, "cpu")
    assert torch.equal(torch.get_rng_state(), random_state)
    assert (again.labels, again.fingerprint(), again.extras) == (model.labels, model.fingerprint(), model.extras)
    np.testing.assert_array_equal(again.predict_proba(sample.texts), model.predict_proba(sample.texts))


def flip_a_weight(data):
    middle = len(data) // 2
    return data[:middle] + bytes([data[middle] ^ 1]) + data[middle + 1 :]


@pytest.mark.parametrize("damage", [lambda data: data[:5000], lambda data: b"", lambda data: b"text", flip_a_weight])
def test_damage_is_named(damage, checkpoint_path, tmp_path):
    (tmp_path / "bad.ckpt").write_bytes(damage(checkpoint_path.read_bytes()))
    with pytest.raises(TextwardError, match=r"bad\.ckpt is damaged"):
        textward.load(tmp_path / "bad.ckpt")


def test_a_checkpoint_cannot_run_code(tmp_path):
    class Touch:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    torch.save({"textward": Touch()}, tmp_path / "code.ckpt")
    with pytest.raises(TextwardError, match="could run code"):
        textward.load(tmp_path / "code.ckpt")
    assert not (tmp_path / "ran").exists()


def test_a_newer_format_is_refused(model, tmp_path):
    torch.save({"textward": checkpoint.to_state(model) | {"format_version": 99}}, tmp_path / "new.ckpt")
    with pytest.raises(TextwardError, match="Upgrade textward"):
        textward.load(tmp_path / "new.ckpt")


@pytest.mark.parametrize(
    ("returned", "message"),
    [
        ([[2.0, -1.0]], "softmax"),
        ([0.5], "one score a text.*positive=NAME"),
        ([[0.9, 0.8]], "a sigmoid for each label"),
        ([[np.nan, np.nan]], "NaN"),
        ([{"label": "a"}], "array"),
    ],
)
def test_a_function_must_return_probabilities(returned, message):
    with pytest.raises(TextwardError, match=message):
        textward.from_callable(lambda texts: returned, LABELS).predict_proba(["text"])


@pytest.mark.parametrize(("texts", "message"), [("one text", "not one string"), (["a", float("nan")], r"texts\[1\]")])
def test_texts_must_be_a_list_of_strings(model, texts, message):
    with pytest.raises(TextwardError, match=message):
        model.predict_proba(texts)
