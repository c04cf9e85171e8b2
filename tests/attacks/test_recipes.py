import json
import os
import subprocess
import sys

import numpy as np
import pytest
from helpers import bag_of_words, untrained

import textward
from textward.attacks import Attack
from textward.lexicons import wordnet
from textward.text import Document

every_recipe = pytest.mark.parametrize("recipe", sorted(Attack.built_in()))


@every_recipe
@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
def test_successes_are_real_and_within_limits(recipe, precision, model, checkpoint_path, sample):
    results = textward.attack(model, sample.texts, sample.labels, recipe, max_rate=0.2, precision=precision)
    assert [result.original for result in results] == sample.texts
    wrong = model.predict(sample.texts) != sample.labels
    assert [result.outcome == "misclassified" for result in results] == wrong.tolist()
    won = [result for result in results if result.outcome == "success"]
    assert len(won) >= 3
    assert (textward.load(checkpoint_path).predict([r.text for r in won]) != [r.label for r in won]).all()
    for result in won:
        assert 1 <= len(result.edits) <= max(1, len(Document(result.original).words) // 5)
        rebuilt = result.original
        for edit in reversed(result.edits):
            assert rebuilt[edit.start : edit.end] == edit.old and edit.new in wordnet().candidates(edit.old)
            rebuilt = rebuilt[: edit.start] + edit.new + rebuilt[edit.end :]
        assert rebuilt == result.text


@every_recipe
def test_a_result_depends_on_its_text_alone(recipe, model, sample):
    def texts(split):
        return [r.text for r in textward.attack(model, split.texts, split.labels, recipe, precision="float32")]

    assert texts(sample) == [text for row in range(len(sample)) for text in texts(sample.take([row]))]


def test_another_hash_seed_and_the_reverse_order_change_nothing(checkpoint_path, sample):
    script = """
import json, sys, textward
from textward.defenses.rse import RSE
texts, labels, step = json.load(sys.stdin)
model, texts, labels = textward.load(sys.argv[1]), texts[::step], labels[::step]
made = [[r.text for r in textward.attack(model, texts, labels, name)] for name in ("pwws", "guided", "random")]
made.append([RSE().perturbation()(text, 0, 0) for text in texts])
print(json.dumps([row[::step] for row in made]))
"""
    first, second = (
        subprocess.check_output(
            [sys.executable, "-c", script, checkpoint_path],
            input=json.dumps([sample.texts, sample.labels, step]),
            env=os.environ | {"PYTHONHASHSEED": hash_seed},
            text=True,
        )
        for hash_seed, step in (("1", 1), ("2", -1))
    )
    assert first == second
    assert all(made != sample.texts for made in json.loads(first))


@pytest.mark.parametrize("recipe", ["pwws", "guided"])
def test_target_score_demands_confidence(recipe, model, sample):
    results = textward.attack(model, sample.texts, sample.labels, recipe, max_rate=None, target_score=0.1)
    won = [result for result in results if result.outcome == "success"]
    assert len(won) >= 5
    assert model.predict_proba([r.text for r in won])[np.arange(len(won)), [r.label for r in won]].max() < 0.1


def plain_pwws(model, text, label):
    """The paper's algorithm, a text at a time, with no shortcut."""
    document = Document(text)

    def wrong(swaps):
        return 1 - np.exp(model.predict_log_proba([document.apply(swaps)])[0, label])

    def best_swap(swaps, index):
        options = [(*swaps, (index, word)) for word in wordnet().candidates(document.words[index])]
        return max(options, key=lambda option: round(wrong(option), 6), default=None)

    saliency = np.exp([wrong([(index, "[UNK]")]) for index in range(len(document.words))])
    effects = [wrong(swap) if (swap := best_swap((), index)) else 0 for index in range(len(document.words))]
    swaps = ()
    for index in np.argsort(-saliency / saliency.sum() * effects, kind="stable"):
        if (tried := best_swap(swaps, index)) and wrong(tried) > wrong(swaps) + 1e-6:
            swaps = tried
            if wrong(swaps) > 0.5:
                return document.apply(swaps)
    return text


def test_pwws_equals_the_plain_algorithm(model, sample):
    few = sample.sample(16, 0)
    results = textward.attack(model, few.texts, few.labels, max_rate=None, precision="float32")
    attacked = [result for result in results if result.outcome != "misclassified"]
    assert max(len(result.edits) for result in attacked) >= 2
    assert [r.text for r in attacked] == [plain_pwws(model, r.original, r.label) for r in attacked]


def test_pwws_by_hand():
    model = bag_of_words({"great": 3, "film": 1, "big": -0.5, "flick": -2})
    [result] = textward.attack(model, ["A GREAT <b>Film</b>."], ["positive"], max_rate=None)
    assert result.text == "A BIG <b>Flick</b>."
    assert result.label_probability == pytest.approx(1 / (1 + np.exp(2.5)))


def test_guided_finds_nearly_every_single_swap_that_brute_force_does(model, sample):
    results = textward.attack(model, sample.texts, sample.labels, "guided", max_rate=0.001)
    found = possible = 0
    for result in (result for result in results if result.outcome != "misclassified"):
        document = Document(result.original)
        swaps = [(i, new) for i, word in enumerate(document.words) for new in wordnet().candidates(word)]
        possible += bool((model.predict([document.apply([swap]) for swap in swaps]) != result.label).any())
        found += result.succeeded
    assert possible >= 10 and possible - 2 <= found <= possible


@every_recipe
def test_no_query_is_spent_past_the_window(recipe):
    seen = "a good film with a fine cast"
    model = untrained([seen, "great story"], max_length=7)
    label = int(model.predict([seen])[0])
    short, long = (
        textward.attack(model, [text], [label], recipe, max_rate=None)[0] for text in (seen, seen + " great story" * 50)
    )
    assert long.words == 7 and all(edit.index < 7 for edit in long.edits)
    assert long.queries <= (6 if recipe == "random" else short.queries)
