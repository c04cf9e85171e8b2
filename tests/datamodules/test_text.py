import os

import pytest
from helpers import SMALL, quiet_trainer
from lightning import Callback

from textward.data import Split
from textward.datamodules import TextDataModule
from textward.defenses.rat import RAT
from textward.lightning_modules import RecurrentModule

pytestmark = pytest.mark.usefixtures("small_data")


def epochs_seen(**settings):
    """For each epoch, the rows of ids that the model was given, in order. It knows every word, so any swap shows."""
    seen = {"train": [[], []], "val": [[], []]}

    class Watch(Callback):
        def on_train_batch_start(self, trainer, module, batch, *_, stage="train"):
            seen[stage][trainer.current_epoch] += [tuple(i[:n].tolist()) for i, n in zip(*batch[:2], strict=True)]

        def on_validation_batch_start(self, trainer, module, batch, *_):
            self.on_train_batch_start(trainer, module, batch, stage="val")

    trainer = quiet_trainer(callbacks=[Watch()], num_sanity_val_steps=0)
    trainer.fit(RecurrentModule(**SMALL, min_count=1), TextDataModule.named("mr", **settings))
    return seen


def test_perturbation_is_fresh_every_epoch_and_the_same_under_workers():
    plain, perturbed = epochs_seen(), epochs_seen(perturbation=RAT().perturbation())
    assert perturbed == epochs_seen(perturbation=RAT().perturbation(), num_workers=2)
    assert sorted(plain["train"][0]) == sorted(plain["train"][1])
    assert plain["train"][0] != plain["train"][1]
    first, second = (set(epoch) - set(plain["train"][0]) for epoch in perturbed["train"])
    assert 150 < len(first) < 250
    assert 150 < len(second) < 250
    assert len(first & second) < 20
    assert perturbed["val"] == plain["val"]


def test_extra_examples_are_trained_on():
    assert len(epochs_seen(extra=Split(["good film"] * 7, [1] * 7))["train"][0]) == 807


def die(text, seed, epoch):
    os._exit(1)


def test_a_dead_worker_is_an_error_not_a_hang():
    with pytest.raises(RuntimeError, match="DataLoader worker"):
        epochs_seen(perturbation=die, num_workers=1)
