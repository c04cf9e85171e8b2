import math

import numpy as np
import pytest
from helpers import bag_of_words, untrained
from sklearn.metrics import f1_score

import textward
from textward import TextwardError
from textward.detectors.thresholds import at_false_positive_rate, best_f1


def sigmoid(x):
    return 1 / (1 + math.exp(-x))


def test_textdefense_by_hand():
    model = bag_of_words({"dull": -2, "fun": 1})
    sizes = [sigmoid(1) - sigmoid(-1), sigmoid(2) - sigmoid(1)]
    entropy = -sum(size * math.log(size) for size in sizes)
    assert textward.detector("textdefense", model).score(["dull, yet fun", ""]) == pytest.approx([entropy / 3, 0])
    assert textward.detector("textdefense", model, reduction="sum").score(["dull, yet fun"]) == pytest.approx([entropy])


def test_msp_by_hand():
    scores = textward.detector("msp", bag_of_words({"dull": -2})).score(["dull", "so"])
    assert scores == pytest.approx([sigmoid(-2), 0.5])


def test_sampling_deletes_k_words_chosen_by_the_text(model, sample):
    calls = []
    textward.detector("textdefense", bag_of_words({}, calls=calls), k=3).score(["one two three four five six"])
    assert sorted(len(text.split()) for text in calls) == [5, 5, 5, 6]
    detector = textward.detector("textdefense", model, k=3)
    np.testing.assert_allclose(detector.score(sample.texts), detector.score(sample.texts[::-1])[::-1], atol=1e-5)


def test_a_deletion_pulls_the_next_word_into_view():
    model = untrained(["a b c d e"], max_length=3)
    detector = textward.detector("textdefense", model)
    first, other_next, other_later = detector.score(["a b c d e", "a b c a e", "a b c d a"])
    assert first == other_later != other_next


def test_the_best_f1_threshold_equals_brute_force():
    rng = np.random.default_rng(0)
    clean, adversarial = rng.normal(0, 1, 80).round(1), rng.normal(1, 1, 50).round(1)
    scores, truth = np.concatenate([clean, adversarial]), [0] * 80 + [1] * 50
    assert f1_score(truth, scores > best_f1(clean, adversarial)) == max(f1_score(truth, scores >= s) for s in scores)


def test_a_threshold_from_clean_texts_flags_five_percent():
    clean = np.arange(200.0)
    assert (clean > at_false_positive_rate(clean, 0.05)).sum() == 10


def test_fit_then_flag():
    detector = textward.detector("msp", bag_of_words({"sure": 5, "unsure": 0.1}))
    with pytest.raises(TextwardError, match="fit first"):
        detector.flag(["sure"])
    assert detector.fit(["sure", "sure sure"], ["unsure"]).flag(["sure", "unsure"]).tolist() == [False, True]
