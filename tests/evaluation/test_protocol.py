import numpy as np
import pytest
from helpers import LABELS, bag_of_words

import textward
from textward.attacks import AttackResult, Outcome, run_attack
from textward.attacks.guided import Guided
from textward.attacks.pwws import PWWS
from textward.data import Split
from textward.evaluation.detection import attacked_and_clean
from textward.evaluation.protocol import Audit, Evaluation
from textward.evaluation.robustness import summarise, warnings, worst_case
from textward.text import Edit


def result(outcome, edits=0):
    return AttackResult(0, Outcome(outcome), "a", "a", (Edit(0, 0, 1, "a", "b"),) * edits, 0, 0, 0.5, 100, 3)


def attacker(model, attack, split, name):
    return run_attack(model, attack, split.texts, split.labels)


def test_only_failure_and_unattackable_count_as_correct():
    figures = summarise([result(outcome) for outcome in Outcome])
    assert (figures["accuracy_under_attack"], figures["success_rate"]) == (2 / 6, 1 / 5)
    assert figures["outcomes"] == dict.fromkeys(Outcome, 1)


def test_the_worst_case_is_taken_text_by_text():
    runs = {
        "one": [result("success", 20), result("failure"), result("failure"), result("misclassified")],
        "two": [result("success", 10), result("success", 20), result("failure"), result("misclassified")],
    }
    figures = worst_case(runs, 0.25)
    assert figures["accuracy_under_attack"] == 0.25
    assert figures["curve"]["accuracy"] == [0.75] * 10 + [0.5] * 10 + [0.25] * 6
    assert figures["curve_area"] == pytest.approx(0.54)
    assert figures["by_words"] == {"words": [0, 1, 10, 20], "accuracy": [0.75, 0.75, 0.5, 0.25]}


def test_random_outputs_and_masked_gradients_are_flagged():
    rng, steady = np.random.default_rng(0), bag_of_words({})
    noisy = textward.from_callable(lambda texts: rng.dirichlet([1, 1], len(texts)), LABELS)
    broken, held = [result("success", 1)] * 20, [result("failure")] * 20
    attacks = [Guided(), PWWS()]
    assert warnings(steady, attacks, {"guided": broken, "pwws": held}) == []
    assert "random" in warnings(noisy, attacks, {"guided": broken, "pwws": broken})[0]
    assert "masked" in warnings(steady, attacks, {"guided": held, "pwws": broken})[0]


@pytest.mark.parametrize("size", [10, 5000])
def test_detection_uses_other_clean_texts(mr, size):
    attacked, clean = attacked_and_clean(mr["test"], size, 0)
    assert len(attacked) == len(clean) == min(size, 533) and not set(attacked.texts) & set(clean.texts)
    assert attacked == mr["test"].sample(len(attacked), 0)


def test_transfer_is_apart_from_re_attack():
    victim = bag_of_words({"good": 2, "well": -1}, bias=-1)
    patched = bag_of_words({"good": 2, "well": 2}, bias=-1)  # knows the victim's attack, and no other
    audit = Audit(patched, Split([f"good {n}" for n in range(12)], [1] * 12), [PWWS()], Evaluation(), 0, attacker)
    figures = audit.robustness() | audit.transfer(victim, control=victim)
    assert figures["attacks"]["pwws"]["accuracy_under_attack"] == 0
    assert (figures["transfer"]["pwws"]["accuracy"], figures["transfer"]["pwws"]["control_accuracy"]) == (1, 0)


@pytest.mark.parametrize("paired", [False, True])
def test_msp_and_a_confident_attack_are_always_shown(model, mr, paired):
    settings = Evaluation(samples=80, detection_samples=80, paired=paired)
    audit = Audit(model, mr["test"], [Guided()], settings, 0, attacker)
    figures = audit.detection([textward.detector("textdefense", model)], mr["validation"])["detectors"]
    assert {name: list(row) for name, row in figures.items()} == dict.fromkeys(
        ["textdefense", "msp"], ["guided", "guided_confident"]
    )
    row = figures["msp"]["guided"]
    assert row["auc"] > 0.6 and row["clean_count"] == (row["auc_count"] if paired else 80) and row["tpr"] > row["fpr"]


def test_another_models_example_counts_only_if_it_changes_a_right_prediction():
    source, target = bag_of_words({"good": 2, "fine": 2}, -1), bag_of_words({"good": 2}, -1)
    examples = textward.attack(source, ["good"] * 12 + ["fine"] * 5, [1] * 17, "deepwordbug")
    split = Split(["good", "bad"] * 10, [1, 0] * 10)
    audit = Audit(target, split, [PWWS()], Evaluation(), 0, lambda m, a, s, _: run_attack(m, a, s.texts, s.labels))
    assert all(example.succeeded for example in examples)
    assert audit.detection([], None, imported=examples)["detectors"]["msp"]["imported"]["auc_count"] == 12
