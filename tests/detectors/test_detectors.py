import math

import numpy as np
import pytest
import torch
from helpers import bag_of_words, untrained
from scipy.stats import multivariate_normal
from sklearn.covariance import MinCovDet
from sklearn.decomposition import KernelPCA
from sklearn.metrics import f1_score

import textward
from textward import TextwardError
from textward.detectors.rde import group_means
from textward.detectors.thresholds import at_false_positive_rate, best_f1
from textward.lexicons.counts import WordCounts, hashes
from textward.models.tokenizer import pad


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


def test_words_past_the_window_cannot_move_a_score():
    model = untrained(["a b c d e"], max_length=3)
    detector = textward.detector("textdefense", model)
    first, other_unseen, other_seen = detector.score(["a b c d e", "a b c a e", "a b d d e"])
    assert first == other_unseen
    assert first != other_seen


def test_the_best_f1_threshold_equals_brute_force():
    rng = np.random.default_rng(0)
    clean, adversarial = rng.normal(0, 1, 80).round(1), rng.normal(1, 1, 50).round(1)
    scores, truth = np.concatenate([clean, adversarial]), [0] * 80 + [1] * 50
    assert f1_score(truth, scores > best_f1(clean, adversarial)) == max(f1_score(truth, scores >= s) for s in scores)


def test_a_threshold_from_clean_texts_flags_five_percent():
    clean = np.arange(200.0)
    assert (clean > at_false_positive_rate(clean, 0.05)).sum() == 10


def test_fit_then_flag():
    model = bag_of_words({"sure": 5, "unsure": 0.1})
    detector = textward.detector("msp", model, threshold_by="f1")
    with pytest.raises(TextwardError, match="fit first"):
        detector.flag(["sure"])
    with pytest.raises(TextwardError, match="needs attacked texts"):
        detector.fit(["sure"])
    assert detector.fit(["sure", "sure sure"], ["unsure"]).flag(["sure", "unsure"]).tolist() == [False, True]
    with pytest.raises(TextwardError, match="fit first"):
        textward.detector("restore", model).score(["sure"])


def test_the_nine_metrics_by_hand():
    def predict(texts):
        chances = [0.6 + 0.1 * ("a" in text) + 0.2 * ("b" in text) - 0.1 * ("c" in text) for text in texts]
        return [[chance, 1 - chance] for chance in chances]

    model = textward.from_callable(predict, ["x", "y"])
    expected = {  # of 0.1, 0.2, -0.1 and 0
        "entropy": -(0.2 * math.log(0.1) + 0.2 * math.log(0.2)) / 4,
        "mean": 0.05,
        "deviation": 0.0125**0.5,
        "range": 0.3,
        "midrange": 0.05,
        "first_quartile": -0.025,
        "third_quartile": 0.125,
        "quartile_deviation": 0.15,
        "variation": 0.0125**0.5 / 0.05,
    }
    found = {name: textward.detector("textdefense", model, metric=name).inspect(["a b c d"])[0] for name in expected}
    assert {name: finding.score for name, finding in found.items()} == pytest.approx(expected)
    assert found["entropy"].suspects == [1, 0]


def test_the_gradient_variant_is_the_norm_of_the_gradient_of_the_loss(model):
    ids, lengths = pad(model.encode(["a fine film"]), 0)
    embedded = model.network.embedding(ids).detach().requires_grad_()
    logits = model.network.classify(embedded, ids, lengths)
    torch.nn.functional.cross_entropy(logits, logits.argmax(1)).backward()
    detector = textward.detector("textdefense", model, importance="gradient", metric="mean")
    assert detector.score(["a fine film", "?"]) == pytest.approx(
        [embedded.grad.abs().sum(2).mean().item(), 0], rel=1e-4
    )
    for name, settings in (("textdefense", {"importance": "gradient"}), ("rde", {})):
        with pytest.raises(TextwardError, match="black box"):
            textward.detector(name, bag_of_words({}), **settings)


def test_fgws_by_hand():
    detector = textward.detector("fgws", bag_of_words({"flick": -2, "film": 1}), rare=0)
    detector.fit(["a film"], training_texts=["a film" + " a" * count for count in range(9)] + ["movie", "flick"])
    [finding] = detector.inspect(["A dull flick"])
    assert finding.score == pytest.approx(sigmoid(2) - sigmoid(-1))
    assert finding.suspects == [2]


def test_fgws_takes_the_tenth_that_catches_most_at_its_false_positive_rate(model, mr):
    clean, training = mr["validation"].sample(200, 0), mr["train"].texts
    attacked = [r.text for r in textward.attack(model, clean.texts, clean.labels, "guided") if r.succeeded]

    def caught(rare):
        return textward.detector("fgws", model, rare=rare).fit(clean.texts, attacked, training).flag(attacked).mean()

    assert caught(None) == max(map(caught, (0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1))) > caught(1)


def test_word_counts_by_hand():
    counts = WordCounts.of(["a b" + " c" * count for count in range(8)])
    # `c` occurs 28 times, which rounds to 32.
    assert counts.frequency(hashes(["A", "b", "c", "zzz"])).tolist() == [8, 8, 32, 0]
    # With 8 edges and one more, there are 57 tokens. `a` has one follower, 8 times.
    chance = 8.5 / 57
    after_a = (7.25 / chance + 0.75 + 1) / 9
    # `b` is followed 7 times by `c`, which rounds to 8, and once by the edge.
    before_c = (7.25 / (32.5 / 57) + 0.75 * 2 + 1) / 9
    assert counts.fit(*(hashes([word]) for word in "abc")) == pytest.approx([math.log(chance * after_a * before_c)])


def test_rde_agrees_with_scikit_learn(model, mr, sample):
    training = mr["train"].sample(300, 0)
    detector = textward.detector("rde", model, components=5).fit(sample.texts, None, training.texts, training.labels)
    ordered = training.sample(None, 0)
    with model.session():
        (known, _), (new, predicted) = (model.features(model.encode(split.texts)) for split in (ordered, sample))
    np.testing.assert_allclose(
        model.network.head(torch.tensor(new)).softmax(1).detach(), model.predict_proba(sample.texts), atol=1e-5
    )
    known, new = ((x.astype(float) - known.mean(0)) / known.std(0, ddof=1) for x in (known, new))
    pca = KernelPCA(5, kernel="rbf", eigen_solver="dense").fit(group_means(torch.tensor(known)).numpy())
    fits = [MinCovDet(random_state=0).fit(pca.transform(known)[np.equal(ordered.labels, label)]) for label in (0, 1)]
    expected = [
        -multivariate_normal(fits[c].location_, fits[c].covariance_).logpdf(x)
        for c, x in zip(predicted, pca.transform(new), strict=True)
    ]
    np.testing.assert_allclose(detector.score(sample.texts), expected, rtol=1e-2, atol=1e-2)
