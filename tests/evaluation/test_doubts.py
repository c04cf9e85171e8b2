"""No figure says that a model is robust when nothing was shown."""

from dataclasses import replace

import numpy as np
import pytest
from helpers import LABELS, audit_of, bag_of_words

import textward
from textward.attacks.recipes.pwws import PWWS
from textward.data import Split
from textward.data.corpus import Corpus
from textward.evaluation.figures import as_json
from textward.evaluation.record import Record
from textward.reports.plots import budget_plots
from textward.reports.verdict import verdict


def audit(model, split, **settings):
    robustness = audit_of(model, split, PWWS(**settings)).attack(model).robustness
    record = Record.start("run", {"seed": 0, "data": {"name": "mine"}}, Corpus({"test": split}, LABELS, "here"), "test")
    return replace(record, robustness=robustness)


def assert_no_verdict(record, reason):
    assert record.robustness.worst_case.accuracy_under_attack.value is None
    assert record.robustness.attacks["pwws"].accuracy_under_attack.value is None
    assert "no verdict on robustness" in verdict(record)
    assert reason in verdict(record)
    assert not budget_plots({"run": record})


def numbered(text, count):
    return [f"{text} {number}" for number in range(count)]


def test_a_model_that_always_gives_one_class_gets_no_verdict():
    split = Split(numbered("good film", 99) + numbered("dull film", 1), [1] * 99 + [0])
    record = audit(bag_of_words({"film": 0.1}, bias=5), split)
    assert_no_verdict(record, "always answering 'positive' would be right on 99.0%")
    assert {name: row["accuracy"] for name, row in as_json(record)["per_class"].items()} == {
        "negative": 0,
        "positive": 1,
    }


def test_a_model_with_skill_on_uneven_classes_gets_one_that_names_its_weakest_class():
    split = Split(numbered("good film", 95) + numbered("dull film", 5), [1] * 95 + [0] * 5)
    record = audit(bag_of_words({"dull": -9}, bias=5), split)
    assert as_json(record)["worst_case"]["accuracy_under_attack"] == 0.95
    assert "'negative', at 0.0%" in verdict(record)


@pytest.mark.parametrize("text", ["这部电影很好", "ein sehr schöner Streifen"])
def test_texts_that_the_lexicon_does_not_cover_get_no_verdict(text):
    model = bag_of_words({"!": 4}, bias=-1)
    record = audit(model, Split(numbered(f"{text}!", 10) + numbered(text, 10), [1] * 10 + [0] * 10))
    assert_no_verdict(record, "candidates for only 0% of the words")
    assert as_json(record)["attacks"]["pwws"]["outcomes"]["unattackable"] == 20
    assert as_json(record)["per_class"]["positive"]["accuracy_under_attack"] is None


@pytest.mark.parametrize("confidence", [1, 0.99])
def test_a_model_that_gives_only_labels_is_noticed(confidence, model, sample):
    def labels_only(texts):
        return np.where(np.eye(2)[model.predict(texts)], confidence, 1 - confidence)

    assert_no_verdict(audit(textward.from_callable(labels_only, LABELS), sample), "gives only labels")


def test_texts_of_the_target_class_are_not_survivors():
    model = bag_of_words({"dull": -3, "quorvath": -3}, bias=1)
    texts = numbered("dull film", 8) + numbered("quorvath film", 2) + numbered("good film", 30)
    record = audit(model, Split(texts, [0] * 10 + [1] * 30), target_class="positive")
    assert as_json(record)["attacks"]["pwws"]["success_rate"] == 0.8
    assert as_json(record)["worst_case"]["accuracy_under_attack"] == 0.2
    assert "'positive', which the attacker aims for" in verdict(record)


def test_the_chart_counts_words():
    split = Split(numbered("a dull film", 10) + numbered("a good film", 10), [0] * 10 + [1] * 10)
    [plot] = budget_plots({"run": audit(bag_of_words({"dull": -3}, bias=1), split)})
    assert plot.x_label == "Words that may change"
    assert list(plot.lines.values()) == [[(0, 100), (1, 50)]]
