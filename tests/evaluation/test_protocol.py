import numpy as np
import pytest
from helpers import LABELS, audit_of, bag_of_words

import textward
from textward.attacks import AttackResult, Outcome
from textward.attacks.recipes.guided import Guided
from textward.attacks.recipes.pwws import PWWS
from textward.data import Split
from textward.evaluation.detection import attacked_and_clean
from textward.evaluation.detector_audit import DetectorAudit
from textward.evaluation.doubts import warnings
from textward.evaluation.robustness import ByWords, summarise, worst_case
from textward.evaluation.transfer import transfer
from textward.text import Edit


def result(outcome, edits=0):
    return AttackResult(0, Outcome(outcome), "a", "a", (Edit(0, 0, 1, "a", "b"),) * edits, 0, 0, 0.5, 100, 3)


def test_only_failure_and_unattackable_count_as_correct():
    figures = summarise([result(outcome) for outcome in Outcome])
    assert (figures.accuracy_under_attack.value, figures.success_rate.value) == (2 / 6, 1 / 5)
    assert figures.outcomes == dict.fromkeys(Outcome, 1)


def test_the_worst_case_is_taken_text_by_text():
    runs = {
        "one": [result("success", 20), result("failure"), result("failure"), result("misclassified")],
        "two": [result("success", 10), result("success", 20), result("failure"), result("misclassified")],
    }
    figures = worst_case(runs, 0.25)
    assert figures.accuracy_under_attack.value == 0.25
    assert figures.curve.accuracy == [0.75] * 10 + [0.5] * 10 + [0.25] * 6
    assert figures.curve_area == pytest.approx(0.54)
    assert figures.by_words == ByWords([0, 1, 10, 20], [0.75, 0.75, 0.5, 0.25])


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
    attacked, clean = attacked_and_clean(mr["test"].sample(None, 0), size)
    assert len(attacked) == len(clean) == min(size, 533)
    assert not set(attacked.texts) & set(clean.texts)
    assert attacked == mr["test"].sample(len(attacked), 0)


def test_transfer_is_apart_from_re_attack():
    victim = bag_of_words({"good": 2, "well": -1}, bias=-1)
    patched = bag_of_words({"good": 2, "well": 2}, bias=-1)  # knows the victim's attack, and no other
    audit = audit_of(patched, Split([f"good {n}" for n in range(12)], [1] * 12), PWWS())
    figures = transfer(patched, audit.attack(victim).runs["pwws"], control=victim)
    assert audit.attack(patched).robustness.attacks["pwws"].accuracy_under_attack.value == 0
    assert figures.accuracy.value == 1
    assert figures.unattacked_accuracy.value == 1
    assert transfer(bag_of_words({}, bias=-1), audit.attack(victim).runs["pwws"], None).unattacked_accuracy.value == 0
    assert figures.control.control_accuracy.value == 0


@pytest.mark.parametrize("paired", [False, True])
def test_detectors_also_face_a_confident_attack(model, mr, paired):
    audit = audit_of(model, mr["test"], Guided(), samples=80, detection_samples=80, paired=paired)
    detection = DetectorAudit(audit, audit.attack(model))
    detector = textward.detector("msp", model)
    detection.calibration(mr).fit(detector)
    figures, _ = detection.score(detector, detection.runs())
    assert list(figures) == ["guided", "guided_confident"]
    row = figures["guided"]
    assert row.auc.value > 0.6
    assert row.clean_count == (row.auc.count if paired else 80)
    assert row.tpr.value > row.fpr.value


def test_another_models_example_counts_only_if_it_changes_a_right_prediction():
    source, target = bag_of_words({"good": 2, "fine": 2}, -1), bag_of_words({"good": 2}, -1)
    examples = textward.attack(source, ["good"] * 12 + ["fine"] * 5, [1] * 17, "deepwordbug")
    audit = audit_of(target, Split(["good", "bad"] * 10, [1, 0] * 10), PWWS())
    assert all(example.succeeded for example in examples)
    detection = DetectorAudit(audit, audit.attack(target))
    runs = detection.runs(examples)
    assert runs["imported"] == examples[:12]
    figures, _ = detection.score(textward.detector("msp", target), runs)
    assert figures["imported"].auc.count == 12
