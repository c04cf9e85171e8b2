"""No figure says that a model is robust when nothing was shown."""

import numpy as np
import pytest
from helpers import LABELS, bag_of_words

import textward
from textward.attacks import run_attack
from textward.attacks.pwws import PWWS
from textward.data import Split
from textward.evaluation.protocol import Audit, Evaluation
from textward.reports.plots import budget_plots
from textward.reports.verdict import verdict


def audit(model, split, **settings):
    def attacker(model, attack, split, name):
        return run_attack(model, attack, split.texts, split.labels)

    return Audit(model, split, [PWWS(**settings)], Evaluation(), 0, attacker).robustness()


def assert_no_verdict(figures, reason):
    assert figures["worst_case"]["accuracy_under_attack"] is None
    assert figures["attacks"]["pwws"]["accuracy_under_attack"] is None
    assert "no verdict on robustness" in verdict(figures)
    assert reason in verdict(figures)
    assert not budget_plots({"run": figures})


def numbered(text, count):
    return [f"{text} {number}" for number in range(count)]


def test_a_model_that_always_gives_one_class_gets_no_verdict():
    split = Split(numbered("good film", 99) + numbered("dull film", 1), [1] * 99 + [0])
    figures = audit(bag_of_words({"film": 0.1}, bias=5), split)
    assert_no_verdict(figures, "always answering 'positive' would be right on 99.0%")
    assert {name: row["accuracy"] for name, row in figures["per_class"].items()} == {"negative": 0, "positive": 1}


def test_a_model_with_skill_on_uneven_classes_gets_one_that_names_its_weakest_class():
    split = Split(numbered("good film", 95) + numbered("dull film", 5), [1] * 95 + [0] * 5)
    figures = audit(bag_of_words({"dull": -9}, bias=5), split)
    assert figures["worst_case"]["accuracy_under_attack"] == 0.95
    assert "'negative', at 0.0%" in verdict(figures)


@pytest.mark.parametrize("text", ["这部电影很好", "ein sehr schöner Streifen"])
def test_texts_that_the_lexicon_does_not_cover_get_no_verdict(text):
    model = bag_of_words({"!": 4}, bias=-1)
    figures = audit(model, Split(numbered(f"{text}!", 10) + numbered(text, 10), [1] * 10 + [0] * 10))
    assert_no_verdict(figures, "candidates for only 0% of the words")
    assert figures["attacks"]["pwws"]["outcomes"]["unattackable"] == 20
    assert figures["per_class"]["positive"]["accuracy_under_attack"] is None


@pytest.mark.parametrize("confidence", [1, 0.99])
def test_a_model_that_gives_only_labels_is_noticed(confidence, model, sample):
    def labels_only(texts):
        return np.where(np.eye(2)[model.predict(texts)], confidence, 1 - confidence)

    assert_no_verdict(audit(textward.from_callable(labels_only, LABELS), sample), "gives only labels")


def test_texts_of_the_target_class_are_not_survivors():
    model = bag_of_words({"dull": -3, "quorvath": -3}, bias=1)
    texts = numbered("dull film", 8) + numbered("quorvath film", 2) + numbered("good film", 30)
    figures = audit(model, Split(texts, [0] * 10 + [1] * 30), target_class="positive")
    assert figures["attacks"]["pwws"]["success_rate"] == 0.8
    assert figures["worst_case"]["accuracy_under_attack"] == 0.2
    assert "'positive', which the attacker aims for" in verdict(figures)


def test_the_chart_counts_words():
    split = Split(numbered("a dull film", 10) + numbered("a good film", 10), [0] * 10 + [1] * 10)
    [plot] = budget_plots({"run": audit(bag_of_words({"dull": -3}, bias=1), split)})
    assert plot.x_label == "Words that may change"
    assert list(plot.lines.values()) == [[(0, 100), (1, 50)]]
