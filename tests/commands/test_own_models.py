import csv
import json
import random
import shutil
from pathlib import Path

import numpy as np
import pytest
from helpers import LABELS, same_weights, save_tiny_transformer

import textward
from textward.models import checkpoint


def results(folder):
    return json.loads(Path(folder, "results.json").read_text(encoding="utf-8"))


def test_a_transformer_on_a_users_file_from_training_to_export(cli):
    rng, fillers = random.Random(0), ["the", "film", "story", "cast", "was", "is", "and", "plot", "music"]
    save_tiny_transformer(Path("base"), labels=["x", "y", "z"], words=[*fillers, "dull", "good"], scale=0.05)
    rows = [(" ".join([*rng.choices(fillers, k=8), ["dull", "good"][n % 2]]), LABELS[n % 2]) for n in range(1000)]
    with Path("my reviews (1).csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("Review", "Sentiment"), *rows])
    data = ["data=file", "data.train=my reviews (1).csv"]
    model = ["model=bert", "model.name=base", "model.learning_rate=0.01", "trainer.max_epochs=3"]
    cli("train", *model, *data, "defense=rat", "defense.attack=guided", "control=false", "samples=60", "output_dir=a")
    record = results("a")
    assert record["data"]["rows"] == {"train": 810, "validation": 90, "test": 100}
    assert record["pool"]["size"] == 81
    assert record["clean_accuracy"] > 0.95
    assert "detect/textdefense/auc" in record["training"]["history"][-1]
    rates = {name: row["success_rate"] for name, row in record["attacks"].items()}
    assert rates["guided"] > max(rates["random"], rates["pwws"] - 0.1)

    cli("train", *model, *data, "callbacks=none", "evaluate=false", "output_dir=quiet")
    cli("train", *model, *data, "callbacks.every_n_steps=40", "evaluate=false", "output_dir=watched")
    assert same_weights(textward.load("quiet"), textward.load("watched"))

    shutil.rmtree("base")
    assert "Say which data" in cli("evaluate", "checkpoint=a", status=1)
    cli("export", "checkpoint=a", "output_dir=exported")
    cli("evaluate", "checkpoint=exported", *data, "samples=10", "output_dir=b")
    assert results("b")["clean_accuracy"] == record["clean_accuracy"]
    assert "may have been trained on" in results("b")["warnings"][0]


@pytest.mark.parametrize(
    ("names", "option", "swapped"),
    [
        (["NEGATIVE", "POSITIVE"], "seed=0", False),
        (["POSITIVE", "NEGATIVE"], "seed=0", True),
        (["LABEL_0", "LABEL_1"], "seed=0", False),
        (["good", "bad"], "label_map={negative:bad,positive:good}", True),
    ],
)
def test_a_foreign_models_classes_are_matched_by_name(cli, mr, names, option, swapped):
    save_tiny_transformer(Path("model"), labels=names)
    cli("attack", "checkpoint=model", "data=mr", "samples=11", "attack=random", option, "output_dir=a")
    texts = [result.original for result in textward.read_attacks("a/attacks/random.jsonl")]
    labels = dict(zip(mr["test"].texts, mr["test"].labels, strict=True))
    right = textward.load("model").predict(texts) == np.array([labels[text] for text in texts]) ^ swapped
    assert results("a")["clean_accuracy"] == right.mean()
    assert any("order decides" in warning for warning in results("a")["warnings"]) == ("LABEL_0" in names)


def test_an_unnamed_model_that_is_worse_than_chance_in_order_is_stopped(cli, model):
    model.scored = ("LABEL_0", "LABEL_1")
    model.network.head.weight.data *= -1
    checkpoint.save(model, "model.ckpt")
    job = ["attack", "checkpoint=model.ckpt", "data=mr", "attack=guided", "samples=40"]
    assert "worse than chance" in cli(*job, status=1)
    cli(*job, "label_map={negative:LABEL_1,positive:LABEL_0}", "output_dir=a")
    assert results("a")["clean_accuracy"] > 0.5


def test_a_file_without_labels_is_attacked_against_the_models_own_predictions(cli, checkpoint_path, model, sample):
    Path("texts.jsonl").write_text("\n".join(json.dumps({"text": text}) for text in sample.texts))
    printed = cli("attack", f"checkpoint={checkpoint_path}", "data=file", "data.test=texts.jsonl", "output_dir=a")
    attacks = textward.read_attacks("a/attacks/pwws.jsonl")
    assert [result.label for result in attacks] == model.predict(result.original for result in attacks).tolist()
    assert len(attacks) == len(sample)
    assert results("a")["clean_accuracy"] is None
    assert "stand in for labels" in " ".join(printed.split())


def test_a_recurrent_model_does_not_export(cli, checkpoint_path):
    assert "Only transformers" in cli("export", f"checkpoint={checkpoint_path}", "output_dir=out", status=1)
