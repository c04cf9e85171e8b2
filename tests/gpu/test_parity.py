"""A GPU gives the CPU's results, within rounding. The models are small, and nothing is downloaded."""

import copy
from importlib.util import find_spec

import numpy as np
import pytest
import torch
import transformers
from helpers import SMALL, quiet_trainer, save_tiny_transformer
from stand_ins import NATIVE, offline

import textward
from textward.datamodules import TextDataModule
from textward.defenses import Defense
from textward.detectors import Detector
from textward.lightning_modules import RecurrentModule, TransformerModule
from textward.models import checkpoint
from textward.models.tokenizer import pad

GPU = "cuda"
pytestmark = [pytest.mark.gpu, pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")]
MODELS = {
    "lstm": SMALL | {"bidirectional": False},
    "bilstm": SMALL,
    "sum": SMALL | {"pooling": "sum"},
    "last": SMALL | {"pooling": "last"},
    **dict.fromkeys(["bert", "distilbert", "roberta", "albert", "bart", "deberta-v2"]),
}
EXTRAS = {"checklist": "faker", "rde": "sklearn"}


def require_extra(name):
    if name in EXTRAS and not find_spec(EXTRAS[name]):
        pytest.skip(f"needs {EXTRAS[name]}")


def make_module(name, folder, defense=None):
    if MODELS[name]:
        return RecurrentModule(**MODELS[name], defense=defense)
    return TransformerModule(str(save_tiny_transformer(folder / name, name)), defense=defense)


def train(module, precision):
    data = TextDataModule.named("mr", train_size=320, perturbation=module.defense.perturbation())
    quiet_trainer(accelerator=GPU, devices=1, max_epochs=1, precision=precision, limit_val_batches=2).fit(module, data)
    return module.classifier


def assert_moves_between_devices(model, path, texts):
    checkpoint.save(model, path)
    on_cpu, on_gpu = (textward.load(path, device).predict_proba(texts) for device in ("cpu", GPU))
    assert np.isfinite(on_cpu).all()
    np.testing.assert_allclose(on_gpu, on_cpu, atol=1e-4)


@pytest.mark.parametrize("name", MODELS)
def test_every_model_trains_and_its_checkpoint_moves(name, tmp_path, sample):
    model = train(make_module(name, tmp_path), "32-true")
    assert_moves_between_devices(model, tmp_path / "model.ckpt", sample.texts)


@pytest.mark.parametrize("precision", ["32-true", "16-mixed"])
@pytest.mark.parametrize("model_name", ["bilstm", "bert"])
@pytest.mark.parametrize("name", sorted(Defense.built_in()))
def test_every_defense_trains(name, model_name, precision, tmp_path, sample):
    model = train(make_module(model_name, tmp_path, Defense.choose_one(name).make()), precision)
    assert_moves_between_devices(model, tmp_path / "model.ckpt", sample.texts)


@pytest.mark.parametrize("name", ["none", "sem", "online"])  # the other losses draw noise, which differs by device
def test_a_defense_has_the_same_loss(name, model, sample):
    defense = Defense.choose_one(name).make()
    on_cpu = defense.prepare(model, sample.texts)
    on_gpu = copy.deepcopy(on_cpu)
    on_gpu.network.to(GPU)
    batch = (*pad(on_cpu.encode(sample.texts), 0), torch.tensor(sample.labels))
    expected, _ = defense.objective(on_cpu, sample.texts)(batch, 1.0)
    found, _ = defense.objective(on_gpu, sample.texts)([part.to(GPU) for part in batch], 1.0)
    assert found.item() == pytest.approx(expected.item(), abs=2e-3)


@pytest.mark.parametrize("recipe", NATIVE)
def test_every_attack_has_the_same_outcomes(recipe, model, checkpoint_path, sample, stand_ins):
    require_extra(recipe)
    settings = offline(recipe, stand_ins) | {"precision": "float32"}
    expected = textward.attack(model, sample.texts, sample.labels, recipe, **settings)
    found = textward.attack(textward.load(checkpoint_path, GPU), sample.texts, sample.labels, recipe, **settings)
    # Rounding may settle a near tie the other way.
    assert sum(ours.text != theirs.text for ours, theirs in zip(found, expected, strict=True)) <= 2


@pytest.mark.parametrize("recipe", ["pwws", "guided", "bae"])
def test_a_search_in_the_default_precision_is_checked_in_float32(recipe, tmp_path, sample, stand_ins):
    folder = save_tiny_transformer(tmp_path / "bert", scale=0.9)
    on_cpu = textward.load(folder, "cpu")
    labels = on_cpu.predict(sample.texts)
    results = textward.attack(textward.load(folder, GPU), sample.texts, labels, recipe, **offline(recipe, stand_ins))
    won = [result for result in results if result.succeeded]
    assert won
    assert (on_cpu.predict(result.text for result in won) != [result.label for result in won]).all()


@pytest.mark.parametrize("name", sorted(Detector.built_in()))
def test_every_detector_fitted_on_a_gpu_scores_alike_on_the_cpu(name, checkpoint_path, mr, sample, stand_ins, tmp_path):
    require_extra(name)
    settings = {"disp": {"base": stand_ins["masked_lm"], "samples": 100}, "rde": {"samples": 200}}.get(name, {})
    if name == "textshield":
        config = transformers.BartConfig.from_pretrained(save_tiny_transformer(tmp_path / "bart", "bart"))
        transformers.BartForConditionalGeneration(config).save_pretrained(tmp_path / "bart")
        settings = {"base": str(tmp_path / "bart"), "samples": 40}
    model = textward.load(checkpoint_path, GPU)
    detector = textward.detector(name, model, **settings).fit(sample.texts[:20], None, mr["train"].texts[::8])
    textward.Guard(model, detector).save(tmp_path / "guard.ckpt")
    on_cpu = textward.Guard(textward.load(tmp_path / "guard.ckpt", "cpu")).detector
    np.testing.assert_allclose(detector.score(sample.texts), on_cpu.score(sample.texts), rtol=1e-2, atol=1e-2)
