from collections import Counter

import numpy as np
import pytest
import torch
from helpers import LABELS

from textward import TextwardError
from textward.data import Split, as_labels
from textward.data.classes import match_classes


def sorted_by_label(*sizes):
    labels = [label for label, size in enumerate(sizes) for _ in range(size)]
    return Split([f"text {row}" for row in range(len(labels))], labels)


def test_a_sample_of_a_sorted_file_keeps_the_proportions():
    assert Counter(sorted_by_label(750, 250).sample(100, 0).labels) == {0: 75, 1: 25}


def test_even_a_rare_class_is_in_a_small_sample():
    assert set(sorted_by_label(990, 10).sample(2, 0).labels) == {0, 1}


def test_samples_are_seeded_and_nested():
    split = sorted_by_label(50, 50)
    assert split.sample(10, 1).texts == split.sample(30, 1).texts[:10] != split.sample(10, 2).texts


def test_carving_loses_and_repeats_nothing():
    split = sorted_by_label(80, 20)
    rest, held = split.carve(0.1, 0)
    assert Counter(held.labels) == {0: 8, 1: 2}
    assert sorted(rest.texts + held.texts) == sorted(split.texts)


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
