import numpy as np
import pytest
import torch
from helpers import SMALL, quiet_trainer, same_weights
from sklearn.metrics import roc_auc_score

import textward
from textward.callbacks import DetectionCallback
from textward.callbacks.detection import _auc
from textward.datamodules import TextDataModule
from textward.evaluation.detection import attacked_and_clean
from textward.lightning_modules import RecurrentModule
from textward.runs.history import History

pytestmark = pytest.mark.usefixtures("small_data")


def fit(callbacks, data=None, **settings):
    module, data = RecurrentModule(**SMALL), TextDataModule.named("mr", **data or {})
    trainer = quiet_trainer(callbacks=callbacks, **settings)
    trainer.fit(module, data)
    return module, data, trainer


@pytest.mark.parametrize("settings", [{}, {"accumulate_grad_batches": 2}, {"precision": "bf16-mixed"}])
def test_training_is_bit_for_bit_unchanged(model, settings):
    plain, random_state = fit([], **settings)[0], torch.get_rng_state()
    watched = fit([DetectionCallback(samples=20, every_n_steps=7, victim=model)], **settings)[0]
    assert same_weights(plain, watched)
    assert torch.equal(random_state, torch.get_rng_state())


def test_the_logged_figures_are_those_of_the_current_model(model, tmp_path):
    history = History(tmp_path / "metrics.csv")
    callback = DetectionCallback(every_n_steps=60, victim=model)
    module, data, trainer = fit([callback], {"source": "embedded", "batch_size": 128}, logger=history)
    assert [row["step"] + 1 for row in history.rows] == [60, 67, 120, 134]
    assert all(
        {"val/loss", "val/accuracy", "val/transfer_accuracy", "detect/textdefense/auc"} < set(row)
        for row in history.rows
    )

    last, current = history.rows[-1], module.classifier
    attacked, clean = attacked_and_clean(data.corpus.splits["validation"].sample(None, 0), 100)
    results = textward.attack(current, attacked.texts, attacked.labels, "guided")
    won = [result.text for result in results if result.succeeded]
    assert last["attack/guided/success_rate"] == pytest.approx(
        len(won) / sum(r.outcome != "misclassified" for r in results)
    )
    doubt = 1 - current.predict_proba(clean.texts + won).max(1)
    assert last["detect/msp/auc"] == pytest.approx(roc_auc_score([0] * len(clean) + [1] * len(won), doubt), abs=1e-3)
    theirs = [
        result for result in textward.attack(model, attacked.texts, attacked.labels, "guided") if result.succeeded
    ]
    assert last["val/transfer_accuracy"] == pytest.approx(
        (current.predict([r.text for r in theirs]) == [r.label for r in theirs]).mean()
    )

    [validated] = trainer.validate(module, data, verbose=False)  # in inference mode
    assert validated["attack/guided/success_rate"] == pytest.approx(last["attack/guided/success_rate"])


def test_large_scores_keep_their_auc():
    assert _auc(np.arange(18.0, 28.0), np.arange(30.0, 40.0)) == 1
    assert _auc(np.arange(18.0, 28.0), np.arange(18.0, 28.0)) == pytest.approx(0.5)


def test_each_class_has_its_accuracy_logged(mr):
    module = RecurrentModule(**SMALL)
    trainer = quiet_trainer(max_epochs=2)
    trainer.fit(module, TextDataModule.named("mr", source="embedded", train_size=1000))
    labels = np.array(mr["validation"].labels)
    right = module.classifier.predict(mr["validation"].texts) == labels
    assert trainer.callback_metrics["val/accuracy"] == pytest.approx(right.mean(), abs=2e-3)
    for number, name in enumerate(["negative", "positive"]):
        logged = trainer.callback_metrics[f"class/{name}/val_accuracy"]
        assert logged == pytest.approx(right[labels == number].mean(), abs=4e-3)
