import json
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers
from helpers import save_tiny_transformer

import textward
from textward import TextwardError
from textward.models import checkpoint

TEXTS = ["a good film", "dull story", "fine cast and a dull film", "good"]
HEADS = ["rude", "spam", "threat"]


def logits(folder):
    batch = transformers.AutoTokenizer.from_pretrained(folder)(TEXTS, padding=True, return_tensors="pt")
    with torch.no_grad():
        return transformers.AutoModelForSequenceClassification.from_pretrained(folder)(**batch).logits


@pytest.fixture
def multi_label(tmp_path):
    folder = save_tiny_transformer(tmp_path / "heads", labels=HEADS, scale=0.9)
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | {"problem_type": "multi_label_classification"}))
    return folder


def test_one_head_of_a_multi_label_model(multi_label, tmp_path):
    expected = logits(multi_label).sigmoid()[:, 1].numpy()
    threshold = float(np.sort(expected)[1:3].mean())
    model = textward.load(multi_label, "cpu", positive="spam", threshold=threshold)
    assert model.labels == ("not spam", "spam")
    np.testing.assert_allclose(model.predict_proba(TEXTS), np.column_stack([1 - expected, expected]), atol=1e-5)
    assert list(model.predict(TEXTS)) == list(expected > threshold)
    checkpoint.save(model, tmp_path / "model.ckpt")
    assert textward.load(tmp_path / "model.ckpt", "cpu").filter == model.filter
    assert textward.load(tmp_path / "model.ckpt", "cpu", threshold=0.9).filter.threshold == 0.9
    with pytest.raises(TextwardError, match="positive=rude"):
        textward.load(multi_label)


def test_one_class_of_a_softmax(tmp_path):
    folder = save_tiny_transformer(tmp_path / "three", labels=HEADS, scale=0.9)
    found = textward.load(folder, "cpu", positive="RUDE").predict_proba(TEXTS)[:, 1]
    np.testing.assert_allclose(found, logits(folder).softmax(1)[:, 0], atol=1e-5)


def test_the_positive_class_comes_last(checkpoint_path, model):
    turned = textward.load(checkpoint_path, "cpu", positive="negative")
    assert turned.labels == ("positive", "negative")
    np.testing.assert_allclose(turned.predict_proba(TEXTS), model.predict_proba(TEXTS)[:, ::-1], atol=1e-6)


@pytest.mark.parametrize(
    ("labels", "scores"),
    [
        ((), [0.2, 0.3, 0.9]),
        (["rude"], [[0.2], [0.3], [0.9]]),
        (["rude", "kind"], [0.2, 0.3, 0.9]),
        (["kind", "rude"], [[0.8, 0.2], [0.7, 0.3], [0.1, 0.9]]),
        (HEADS, [[0.2, 0.9, 0.9], [0.3, 0, 0], [0.9, 1, 1]]),
    ],
)
def test_a_function_is_raised_from_its_threshold_up(labels, scores):
    model = textward.from_callable(lambda texts: scores, labels, positive="rude", threshold=0.3)
    assert list(model.predict(["a", "bb", "ccc"])) == [0, 1, 1]
    assert model.predict_proba(["a", "bb", "ccc"])[:, 1] == pytest.approx([0.2, 0.3, 0.9])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"threshold": 0.3}, "positive=toxic"),
        ({"positive": "negativ"}, "Did you mean 'negative'"),
        ({"positive": "negative", "threshold": 50}, "between 0 and 1"),
    ],
)
def test_bad_settings_are_named(checkpoint_path, settings, message):
    with pytest.raises(TextwardError, match=message):
        textward.load(checkpoint_path, **settings)


@pytest.mark.parametrize("recipe", ["guided", "pwws", "disguise"])
@pytest.mark.parametrize("threshold", [0.2, 0.8])
def test_an_attack_crosses_the_threshold_and_no_other(checkpoint_path, sample, recipe, threshold):
    model = textward.load(checkpoint_path, "cpu", "negative", threshold)
    results = textward.attack(model, sample.texts, ["negative"] * len(sample), recipe)
    after = [result.label_probability for result in results if result.succeeded]
    assert threshold - 0.15 < max(after) < threshold
    assert all((result.outcome == "misclassified") == (result.original_probability < threshold) for result in results)


def test_confidence_is_lowest_at_the_threshold():
    model = textward.from_callable(lambda texts: list(map(float, texts)), positive="rude", threshold=0.9)
    scores = textward.detector("msp", model).score(["0.5", "0.9", "0.99"])
    assert scores == pytest.approx([0.1, 0.5, 1 / 12])


def test_an_audit_of_a_filter_leads_with_recall(cli, checkpoint_path, small_data):
    options = ["positive=negative", "threshold=0.7", "samples=30", "common_samples=0", "detector=msp"]
    printed = cli("evaluate", f"checkpoint={checkpoint_path}", *options, "adaptive=guard", "output_dir=a")
    results = json.loads(Path("a/results.json").read_text())
    test = textward.datamodules.TextDataModule.named("mr").corpus.splits["test"]
    raised = textward.load(checkpoint_path, "cpu").predict_proba(test.texts)[:, 0] >= 0.7
    is_negative = np.equal(test.labels, 0)
    figures = results["filter"]
    assert figures["recall"] == pytest.approx(raised[is_negative].mean())
    assert figures["false_positive_rate"] == pytest.approx(raised[~is_negative].mean())
    assert figures["curve"]["recall"][figures["curve"]["threshold"].index(0.7)] == figures["recall"]
    assert figures["recall_under_attack"] == results["worst_case"]["accuracy_under_attack"] < figures["recall"]
    assert (
        list(results["attacks"]) == list(results["guard"]["adaptive"]) == ["standard", "typos", "disguise", "padding"]
    )
    negatives = set(np.array(test.texts)[is_negative])
    assert {result.original for result in textward.read_attacks("a/attacks/padding.jsonl")} <= negatives
    guarded = results["guard"]["attacks"]["disguise"]["accuracy_under_attack"]
    assert guarded > results["attacks"]["disguise"]["accuracy_under_attack"]
    assert printed.index("Recall under attack") < printed.index("Accuracy, %")
    assert "the filter catches" in Path("a/report.html").read_text()


def test_training_stores_its_decision_with_its_detectors(cli, small_data):
    options = ["trainer.max_epochs=1", "callbacks=none", "attack=guided", "samples=20", "detector=restore"]
    cli("train", *options, "positive=negative", "threshold=0.4", "output_dir=a")
    assert json.loads(Path("a/results.json").read_text())["filter"]["threshold"] == 0.4
    guard = textward.Guard("a")
    assert (guard.model.filter.threshold, guard.detector.name) == (0.4, "restore")
    assert textward.Guard(textward.load("a", threshold=0.9)).detector is None  # it was fitted for another


def test_the_data_must_name_the_positive_class(cli, multi_label, small_data):
    job = ["attack", f"checkpoint={multi_label}", "data=mr", "positive=spam", "attack=padding", "samples=2"]
    assert "'label_map={positive:spam}'" in cli(*job, status=1)
    cli(*job, "label_map={negative:spam}")
