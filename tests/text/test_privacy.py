"""A checkpoint holds nothing that only a few training texts have."""

import json
import zipfile
from random import Random

import pytest
import torch
from helpers import SMALL
from hypothesis import given, settings
from hypothesis import strategies as st

from textward.defenses.dne import DNE
from textward.defenses.sem import SEM
from textward.detectors.rde import group_means
from textward.lexicons.counts import WordCounts, _pair, hashes
from textward.lightning_modules import RecurrentModule
from textward.models import checkpoint
from textward.text.privacy import MIN_TEXTS, shared_counts

COMMON = ["the", "film", "is", "good", "dull", "story", "and", "cast", "fine", "long", "very", "a", "plot"]
RARE = ["zebra", "walrus", "tuba", "comet", "Quorvath", "quartz", "large", "000-11-2222", "@handle", "x@example.org"]
RANDOM = Random(0)
TEXTS = [" ".join(RANDOM.choices(COMMON, k=8)) for _ in range(60)]

secrets = st.lists(st.sampled_from(RARE), min_size=1, max_size=6).map(" ".join)


def stored(texts):
    """All that is counted from the training texts, as plain lists."""
    model = RecurrentModule(**SMALL).build(texts, ["no", "yes"])
    counts = WordCounts.of(texts, [0] * 30 + [1] * (len(texts) - 30), 2).state()
    smoothed = DNE(width=4).prepare(model, texts)
    return {
        "vocabulary": model.tokenizer.words,
        "counts": {name: [part.tolist() for part in table] for name, table in counts.items()},
        "codes": SEM().codes(texts),
        "mixtures": (smoothed.tokenizer.words, smoothed.network.neighbours.tolist()),
    }


@settings(max_examples=20)
@given(secrets, secrets, st.integers(1, 40), st.sampled_from(["{}", "the film is {} and good", "{} good"]))
def test_trainings_that_differ_in_a_rare_sentence_store_the_same(first, second, repeats, form):
    assert stored(TEXTS + [form.format(first)] * repeats) == stored(TEXTS + [form.format(second)] * repeats)


@settings(max_examples=20)
@given(secrets, st.integers(1, MIN_TEXTS - 1))
def test_rare_words_in_a_few_different_texts_leave_no_trace(secret, count):
    marked = [f"{secret} {text}" for text in TEXTS[:count]]
    assert stored(marked + TEXTS[count:]) == stored(TEXTS)


def test_a_form_letter_does_not_vouch_for_its_own_words():
    letters = [f"Dear Quorvath the film is good ticket {number}" for number in range(100, 150)]
    assert "quorvath" not in shared_counts(TEXTS + letters)


@pytest.mark.parametrize(
    "token", ["000-11-2222", "4111", "ab12cd", "@handle", "x@example.org", "https://example.org/a"]
)
def test_numbers_addresses_and_handles_are_never_stored(token):
    assert stored([f"{text} {token}" for text in TEXTS]) == stored(TEXTS)


def test_the_order_of_common_words_in_a_rare_sentence_is_not_stored():
    texts = [f"{first} and {second}" for first in COMMON for second in COMMON] + ["dull cast good plot"] * 9
    counts = WordCounts.of(texts, [0] * (len(texts) - 9) + [1] * 9, 2)
    pairs = counts._pairs.totals

    def is_stored(first, second):
        return bool(pairs[_pair(hashes([first]), hashes([second]))].any())

    assert is_stored("dull", "and")
    assert not any(map(is_stored, ["dull", "cast", "good"], ["cast", "good", "plot"]))


def test_rde_keeps_no_single_texts_features():
    points = torch.randn(53, 4, generator=torch.Generator().manual_seed(0))
    points[0] += 1000  # an outlier is what would show most
    means = group_means(points)
    assert len(means) == 53 // MIN_TEXTS
    assert means.max() < 1010 / MIN_TEXTS


def test_a_default_training_and_its_detectors_leave_a_secret_out(cli, mr, tmp_path):
    sample = mr["train"].sample(600, 0)
    rows = [*zip(sample.texts, sample.labels, strict=True), *[("my pin is 000-11-2222 says quorvath", 1)] * 20]
    (tmp_path / "train.jsonl").write_text("\n".join(json.dumps({"text": t, "label": n}) for t, n in rows))
    (tmp_path / "held.jsonl").write_text("\n".join(json.dumps({"text": t, "label": n}) for t, n in rows[:60]))
    data = ["data=file", f"data.train={tmp_path}/train.jsonl"]
    data += [f"data.{split}={tmp_path}/held.jsonl" for split in ("validation", "test")]
    model = [f"model.{name}={value}" for name, value in SMALL.items()]
    options = ["trainer.max_epochs=1", "callbacks=none", "attack=guided", "samples=20", "detector=[restore,fgws]"]
    cli("train", *data, *model, *options, "output_dir=a")
    assert set(checkpoint.load(tmp_path / "work/a/model.ckpt").extras["detectors"]) >= {"restore", "fgws"}
    for name in ("model.ckpt", "last.ckpt"):
        with zipfile.ZipFile(f"a/{name}") as archive:
            contents = b"".join(map(archive.read, archive.namelist()))
        assert (hashes(["film"]).tobytes() in contents) == (name == "model.ckpt")
        for word in ("000-11-2222", "quorvath"):
            assert word.encode() not in contents
            assert hashes([word]).tobytes() not in contents
