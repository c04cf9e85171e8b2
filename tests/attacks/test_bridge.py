"""These need the `textattack` extra."""

import json
import random
from importlib.util import find_spec
from pathlib import Path

import nltk
import numpy as np
import pytest
from helpers import SMALL, same_weights

import textward
from textward.attacks.bridge import TextAttack

needs_extra = pytest.mark.skipif(not find_spec("textattack"), reason="needs the textattack extra")
ONE_RECIPE = """
from textattack import Attack, attack_recipes, goal_functions, search_methods, transformations

class {name}(attack_recipes.AttackRecipe):
    @staticmethod
    def build(wrapper):
        goal, search = goal_functions.UntargetedClassification(wrapper), search_methods.GreedyWordSwapWIR("{order}")
        return Attack(goal, [], transformations.WordSwapRandomCharacterDeletion(), search)
"""


@pytest.fixture
def nltk_data():
    try:
        nltk.data.find("corpora/wordnet"), nltk.data.find("corpora/stopwords")
    except LookupError:
        pytest.skip("needs NLTK's wordnet and stopwords under NLTK_DATA")


def test_without_the_extra_the_message_says_how_to_get_it(monkeypatch, model):
    monkeypatch.setattr("textward.attacks.bridge.find_spec", lambda name: None)
    with pytest.raises(textward.TextwardError, match=r"pip install .*textattack"):
        textward.to_textattack(model)


@needs_extra
@pytest.mark.parametrize(("recipe", "agreement"), [("pwws", 0.97), ("pruthi", 0.93), ("deepwordbug", 0.9)])
def test_native_recipes_reach_the_outcomes_of_textattack(recipe, agreement, model, mr, nltk_data):
    split = mr["validation"].sample(100, 0)
    theirs, ours = (
        textward.attack(model, split.texts, split.labels, chosen, max_rate=None, precision="float32")
        for chosen in (TextAttack(recipe=recipe), recipe)
    )
    assert sum(result.succeeded for result in theirs) > 10
    assert not any(result.error for result in theirs)
    assert np.mean([a.succeeded == b.succeeded for a, b in zip(theirs, ours, strict=True)]) >= agreement


@needs_extra
@pytest.mark.parametrize("order", ["gradient", "random"])
def test_a_recipe_keeps_to_the_limits_and_leaves_no_trace(order, model, sample, tmp_path, monkeypatch):
    (tmp_path / f"by_{order}.py").write_text(ONE_RECIPE.format(name="Mine", order=order))
    monkeypatch.syspath_prepend(tmp_path)
    before = random.getstate(), np.random.get_state()[1].tolist()

    def attack(rows=slice(None), **settings):
        return textward.attack(
            model, sample.texts[rows], sample.labels[rows], TextAttack(recipe=f"by_{order}.Mine"), **settings
        )

    results = attack(max_rate=0.15, target_score=0.4)
    won = [result for result in results if result.succeeded]
    assert len(won) > 2
    assert all(1 <= len(r.edits) <= max(1, int(0.15 * r.words)) for r in won)
    assert all(model.predict_proba([r.text])[0, r.label] < 0.4 for r in won)
    assert [r.text for r in attack(slice(None, None, 3), max_rate=0.15, target_score=0.4)] == [
        r.text for r in results[::3]
    ]
    assert "out_of_budget" in {result.outcome for result in attack(budget=2)}
    assert before == (random.getstate(), np.random.get_state()[1].tolist())
    assert all(weight.grad is None for weight in model.network.parameters())


@needs_extra
def test_a_recipe_runs_in_the_callbacks_and_in_evaluation(cli, small_data):
    Path("mine.py").write_text(ONE_RECIPE.format(name="Mine", order="gradient"))
    job = ["train", *(f"model.{name}={value}" for name, value in SMALL.items()), "trainer.max_epochs=2", "samples=30"]
    cli(*job, "callbacks=none", "evaluate=false", "output_dir=quiet")
    watched = ["callbacks.attack=textattack", "callbacks.attack.recipe=mine.Mine", "callbacks.samples=30"]
    cli(*job, *watched, "attack=textattack", "attack.recipe=mine.Mine", "output_dir=watched")
    assert same_weights(textward.load("quiet/last.ckpt"), textward.load("watched/last.ckpt"))
    record = json.loads(Path("watched/results.json").read_text())
    assert (
        record["training"]["kept"]["attack/textattack/success_rate"]
        > 0
        < record["attacks"]["textattack"]["success_rate"]
    )
    assert "Did you mean 'pwws'" in cli(*job, "attack=textattack", "attack.recipe=pws", status=1)


@needs_extra
def test_textattack_attacks_a_wrapped_model_and_its_log_loads(model, sample, tmp_path, nltk_data):
    from textattack.attack_recipes import PWWSRen2019
    from textattack.loggers import CSVLogger

    attack, log = PWWSRen2019.build(textward.to_textattack(model)), CSVLogger(str(tmp_path / "theirs.csv"))
    theirs = [attack.attack(text, label) for text, label in zip(sample.texts, sample.labels, strict=True)]
    for result in theirs:
        log.log_attack_result(result)
    log.flush()
    loaded = textward.read_attacks(tmp_path / "theirs.csv")
    assert [r.text for r in loaded if r.succeeded] == [
        r.perturbed_text() for r in theirs if "Success" in type(r).__name__
    ]
    textward.write_attacks(loaded, tmp_path / "ours.csv")
    headers = [(tmp_path / name).read_text(encoding="utf-8").partition("\n")[0] for name in ("theirs.csv", "ours.csv")]
    assert headers[0].replace('"', "") == headers[1]
