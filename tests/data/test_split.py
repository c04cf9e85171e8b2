from collections import Counter

import numpy as np
import pytest
import torch
from helpers import LABELS

from textward import TextwardError
from textward.data import Split, as_labels
from textward.data.classes import match_classes
from textward.data.split import held_out, training_order


def sorted_by_label(*sizes):
    labels = [label for label, size in enumerate(sizes) for _ in range(size)]
    return Split([f"text {row}" for row in range(len(labels))], labels)


def test_a_sample_of_a_sorted_file_keeps_the_proportions():
    assert Counter(sorted_by_label(750, 250).sample(100, 0).labels) == {0: 75, 1: 25}


def test_rare_classes_are_in_a_sample_no_more_than_their_share():
    split = sorted_by_label(900, *[1] * 100)
    shares = [np.mean(np.array(split.sample(100, seed).labels) > 0) for seed in range(200)]
    assert np.mean(shares) == pytest.approx(0.1, abs=0.006)  # three standard errors


def test_even_a_rare_class_is_in_a_small_training_set():
    labels = np.array(sorted_by_label(990, 10).labels)
    assert set(labels[training_order(labels, 0)[:2]]) == {0, 1}


def test_samples_are_seeded_and_nested():
    split = sorted_by_label(50, 50)
    assert split.sample(10, 1).texts == split.sample(30, 1).texts[:10] != split.sample(10, 2).texts


def test_held_out_rows_keep_the_proportions():
    labels = np.array(sorted_by_label(80, 20).labels)
    assert Counter(labels[held_out(labels, np.arange(100), 0.1, 0)]) == {0: 8, 1: 2}


@pytest.mark.parametrize(
    "values", [[1, 0], ["positive", "negative"], np.array([1, 0]), torch.tensor([1, 0]), [1.0, 0.0]]
)
def test_labels_are_numbers_or_names(values):
    assert as_labels(values, LABELS) == [1, 0]


@pytest.mark.parametrize("bad", [-1, 2, 0.5, None, "good", [1]])
def test_a_bad_label_names_its_row(bad):
    with pytest.raises(TextwardError, match=r"labels\[2\]"):
        as_labels([0, 1, bad], LABELS)


@pytest.mark.parametrize(
    ("model", "label_map", "expected"),
    [
        (["NEGATIVE", "POSITIVE"], None, [0, 1]),
        (["pos", "neg"], None, [1, 0]),
        (["negative", "neutral", "positive"], None, [0, 2]),
        (["LABEL_0", "LABEL_1"], None, [0, 1]),
        (["LABEL_0", "LABEL_1"], {"negative": "LABEL_1", "positive": "LABEL_0"}, [1, 0]),
    ],
)
def test_classes_match_by_name(model, label_map, expected):
    assert match_classes(LABELS, model, label_map) == expected


@pytest.mark.parametrize("model", [["good", "bad"], ["LABEL_0", "LABEL_1", "LABEL_2"], ["positive", "other"]])
def test_classes_that_do_not_match_are_an_error(model):
    with pytest.raises(TextwardError, match="label_map"):
        match_classes(LABELS, model)


@pytest.mark.parametrize(("data", "model"), [(["0", "1"], LABELS), (LABELS, ["0", "1"]), (["1", "2"], ["0", "1"])])
def test_numbers_are_never_matched_to_names_by_order(data, model):
    with pytest.raises(TextwardError, match="label_map"):
        match_classes(data, model)
