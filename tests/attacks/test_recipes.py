import json
import os
import subprocess
import sys
from itertools import combinations, product
from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import LABELS, bag_of_words, untrained
from stand_ins import NATIVE, offline

import textward
from textward.attacks import Attack
from textward.attacks.cascade import Cascade
from textward.lexicons import wordnet
from textward.models.network import Network
from textward.models.neural import NeuralClassifier
from textward.storage import digest, file_digest
from textward.text import Document

every_recipe = pytest.mark.parametrize("recipe", NATIVE)
settable = pytest.mark.parametrize("recipe", [name for name in NATIVE if name != "standard"])

# The least share of texts that a recipe must break. No bound is exact, since rounding moves the model's weights.
# One that may choose among many words breaks most texts. Those with few choices, or a blind one, break a few.
LEAST_SUCCESS = dict.fromkeys(NATIVE, 0.5) | {"pruthi": 0.15, "random": 0.1, "natural": 0.3, "checklist": 0.07}
LEAST_SUCCESS |= dict.fromkeys(["bae", "bert_attack", "cascade", "guided", "pwws", "standard"], 0.8)


@every_recipe
def test_every_recipe_is_honest(recipe, model, checkpoint_path, sample, stand_ins):
    """A success fools the reloaded model within the limits, and in float32 depends on its own text alone."""
    texts = [f"<b>{text}</b>  “ok”\t@me" for text in sample.texts]

    def attack(rows, precision):
        settings = offline(recipe, stand_ins) | {"precision": precision}
        return textward.attack(model, texts[rows], sample.labels[rows], recipe, **settings)

    for precision in ("bfloat16", "float32"):
        results = attack(slice(None), precision)
        assert [result.original for result in results] == texts
        assert not any(result.error for result in results)
        assert [r.outcome == "misclassified" for r in results] == (model.predict(texts) != sample.labels).tolist()
        won = [result for result in results if result.succeeded]
        assert len(won) >= LEAST_SUCCESS[recipe] * sum(r.outcome != "misclassified" for r in results)
        assert (textward.load(checkpoint_path).predict([r.text for r in won]) != [r.label for r in won]).all()
        for result in won:
            document, rebuilt = Document(result.original), result.original
            most_edits = 2 if recipe == "padding" else max(1, len(document.words) // 4)
            assert 1 <= len(result.edits) <= most_edits
            for edit in reversed(result.edits):
                assert rebuilt[edit.start : edit.end] == edit.old != edit.new
                if recipe not in ("charmer", "padding"):  # these edit spans, not words
                    assert edit.old.strip() == document.words[edit.index]
                    assert recipe == "checklist" or edit.old.lower() not in wordnet().stop_words
                rebuilt = rebuilt[: edit.start] + edit.new + rebuilt[edit.end :]
            assert rebuilt == result.text
    assert [r.text for r in attack(slice(None, None, -4), "float32")] == [r.text for r in results[::-4]]


def test_another_hash_seed_and_the_reverse_order_change_nothing(checkpoint_path, sample, stand_ins):
    script = """
import json, sys, textward, stand_ins
from textward.defenses.rse import RSE
from textward.lexicons import tagging
tagging._tag = stand_ins.tag_by_suffix
texts, labels, recipes, step = json.load(sys.stdin)
model, texts, labels = textward.load(sys.argv[1]), texts[::step], labels[::step]
made = [
    [r.text for r in textward.attack(model, texts, labels, name, precision="float32", **settings)]
    for name, settings in recipes.items()
]
made.append([RSE().perturbation()(text, 0, 0) for text in texts])
print(json.dumps([row[::step] for row in made]))
"""
    first, second = (
        subprocess.check_output(
            [sys.executable, "-c", script, checkpoint_path],
            input=json.dumps([sample.texts, sample.labels, {name: offline(name, stand_ins) for name in NATIVE}, step]),
            env=os.environ | {"PYTHONHASHSEED": hash_seed, "PYTHONPATH": str(Path(__file__).parents[1])},
            text=True,
        )
        for hash_seed, step in (("1", 1), ("2", -1))
    )
    assert first == second
    assert all(made != sample.texts for made in json.loads(first))


@settable
def test_confidence_targets_and_budgets_hold(recipe, model, sample, stand_ins):
    """Class b lies between a and c, so an attack that ignored its target would stop there."""
    old, head = model.network.head, torch.nn.Linear(model.network.head.in_features, 3)
    head.weight.data = torch.stack([old.weight[0], old.weight.mean(0), old.weight[1]]).detach()
    head.bias.data = torch.stack([old.bias[0], old.bias.mean() + 0.2, old.bias[1]]).detach()
    model.network.head = head
    model = NeuralClassifier(model.network, model.tokenizer, ["a", "b", "c"])
    labels = model.predict(sample.texts)

    def attack(**settings):
        return textward.attack(model, sample.texts, labels, recipe, **offline(recipe, stand_ins) | settings)

    aimed = attack(target_class="c", target_score=0.3, max_rate=0.5)
    scores = model.predict_proba(result.text for result in aimed)
    won = np.array([result.succeeded for result in aimed])
    assert won.any()
    assert (scores[won].argmax(1) == 2).all()
    assert (scores[won, labels[won]] < 0.3).all()
    assert {result.outcome for result in aimed if result.label == 2} == {"unattackable"}
    limited = attack(budget=3, target_score=0.01)
    assert max(result.queries for result in limited) <= 3
    assert "out_of_budget" in {r.outcome for r in limited}


@pytest.mark.parametrize("recipe", ["pwws", "guided", "textfooler", "bert_attack", "a2t", "kuleshov", "iga"])
def test_greedy_searches_against_brute_force(recipe, model, sample, stand_ins):
    """With two edits in a short text, no search beats trying every pair, and each comes near."""
    texts = [" ".join(Document(text).words[:8]) for text in sample.texts]
    labels, settings = model.predict(texts), {"candidates": "counterfitted", "lexicon": stand_ins["lexicon"]}

    class Unconstrained(Attack.built_in()[recipe]):
        def own_constraints(self):
            return []

    attack = Unconstrained(**offline(recipe, stand_ins) | settings | {"target_score": None})
    possible = []
    for text, label in zip(texts, labels, strict=True):
        document = Document(text)
        words = [
            [(i, new) for new in attack.threat.sources[0].words(word, None)] for i, word in enumerate(document.words)
        ]
        sizes = range(1, attack.threat.max_edits(len(words)) + 1)
        variants = [swaps for size in sizes for chosen in combinations(words, size) for swaps in product(*chosen)]
        possible.append(bool((model.predict(map(document.apply, variants)) != label).any()))
    found = np.array([result.succeeded for result in textward.attack(model, texts, labels, attack)])
    assert sum(possible) >= 15
    assert found[possible].mean() >= 0.7
    assert recipe == "iga" or found.sum() == found[possible].sum()  # IGA also reaches neighbours of neighbours


@pytest.mark.parametrize("recipe", ["kuleshov", "guided", "pruthi"])
def test_the_first_step_of_a_full_search_is_the_best_single_swap(recipe, model, sample, stand_ins):
    settings = {"candidates": "wordnet", "max_rate": 0.001, "target_score": None, "precision": "float32"}
    settings |= {"kuleshov": {"max_drop": 99}, "guided": {"width": 9999}}.get(recipe, {})
    results = textward.attack(model, sample.texts, sample.labels, recipe, **offline(recipe, stand_ins) | settings)
    for result in (result for result in results if result.outcome in ("success", "failure")):
        document = Document(result.original)
        swaps = [(i, new) for i, word in enumerate(document.words) for new in wordnet().candidates(word)]
        lowest = model.predict_proba([document.apply([swap]) for swap in swaps])[:, result.label].min()
        assert result.label_probability == pytest.approx(lowest, abs=1e-5) if lowest < 0.5 else not result.succeeded


@pytest.mark.parametrize("recipe", ["textfooler", "bae", "textbugger"])
def test_checking_constraints_after_the_model_changes_no_result(recipe, model, sample, stand_ins):
    def texts(cheap, min_similarity):
        model.cheap = cheap
        settings = offline(recipe, stand_ins) | {"precision": "float32", "min_similarity": min_similarity}
        return [result.text for result in textward.attack(model, sample.texts, sample.labels, recipe, **settings)]

    constrained = texts(True, 0.998)
    assert constrained == texts(False, 0.998)
    assert sample.texts != constrained != texts(True, 0)


@pytest.mark.parametrize("candidates", ["typos", "masked_lm", "counterfitted", ["wordnet", "typos"]])
def test_guided_takes_any_candidates(candidates, model, sample, stand_ins):
    settings = {"candidates": candidates, "masked_lm": stand_ins["masked_lm"], "lexicon": stand_ins["lexicon"]}
    edits = [
        edit for r in textward.attack(model, sample.texts, sample.labels, "guided", **settings) for edit in r.edits
    ]
    synonyms = np.mean([edit.new in wordnet().candidates(edit.old) for edit in edits])
    expected = {"typos": (0, 0.1), "masked_lm": (0, 0.1), "counterfitted": (1, 1)}.get(str(candidates), (0.1, 0.99))
    assert len(edits) > 20
    assert expected[0] <= synonyms <= expected[1]


def test_standard_is_the_worst_case_of_its_stages_and_spares_the_later_ones(model, sample):
    def attack(recipe):
        return textward.attack(model, sample.texts, sample.labels, recipe, precision="float32")

    stages = {name: attack(name) for name in Cascade().attacks}
    for row, result in enumerate(attack("standard")):
        winner = next((name for name, results in stages.items() if results[row].succeeded), None)
        assert result.stage == winner
        assert winner != "guided" or (result.text, result.queries) == (
            stages[winner][row].text,
            stages[winner][row].queries,
        )
    black_box = textward.from_callable(model.predict_proba, LABELS)
    assert {r.stage for r in textward.attack(black_box, sample.texts, sample.labels, "standard")} == {
        None,
        "random",
        "pwws",
    }


def test_version_1_of_standard_is_frozen():
    """If this fails, the change needs a new version of `standard`."""
    from textward.lexicons.wordnet import TABLE

    stages = [(part.name, part.max_rate, part.lexicon_name) for part in Attack.built_in()["standard"]().parts]
    assert stages == [(name, 0.25, "wordnet-3.0") for name in ("guided", "random", "pwws")]
    guided = Attack.built_in()["guided"]()
    assert (guided.width, guided.stride) == (4, 0.5)
    assert (file_digest(TABLE), digest(sorted(wordnet().stop_words))) == ("bc2bf5d8cd88b7dd", "219fe77642d4c7f4")


def test_checklist_contracts_expands_and_recounts(stand_ins, monkeypatch):
    monkeypatch.setattr("textward.attacks.recipes.checklist._CONFIDENT", 2)
    model = bag_of_words({"don't": -9, "will": -9, "three": 9}, bias=-1)
    texts = ["Do not miss the three", "It won't bore three", "Three films", "three say do not."]
    settings = {"entity_model": stand_ins["entity_model"], "max_rate": None, "seed": 1}
    contracted, expanded, recounted, _ = results = textward.attack(model, texts, [1] * 4, "checklist", **settings)
    assert all(result.succeeded for result in results)
    assert results[3].text.endswith(" say do not.")
    assert (contracted.text, expanded.text) == ("Don't miss the three", "It will not bore three")
    assert recounted.text in ("Four films", "Five films", "Six films")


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


def test_guided_finds_most_single_swaps_that_brute_force_does(model, sample):
    """On a BiLSTM the gradient only estimates a swap's effect, so some may be missed. The next test is exact."""
    results = textward.attack(model, sample.texts, sample.labels, "guided", max_rate=0.001)
    found = possible = 0
    for result in (result for result in results if result.outcome != "misclassified"):
        document = Document(result.original)
        swaps = [(i, new) for i, word in enumerate(document.words) for new in wordnet().candidates(word)]
        possible += bool((model.predict([document.apply([swap]) for swap in swaps]) != result.label).any())
        found += result.succeeded
    assert possible >= 10
    assert 0.8 * possible <= found <= possible


class Linear(Network):
    """Adds up two numbers for each word, so a first-order estimate of a swap's effect is exact."""

    kind = "linear"
    cpu_batch_tokens = 4096

    def __init__(self, size):
        super().__init__()
        self.words = torch.nn.Embedding(size, 2)

    @property
    def embedding(self):
        return self.words

    def classify(self, embedded, ids, lengths):
        real = torch.arange(ids.shape[1]) < lengths[:, None]
        return (embedded * real[:, :, None]).sum(1)


def test_guided_finds_every_single_swap_where_the_gradient_is_exact(model, sample):
    torch.manual_seed(0)
    linear = NeuralClassifier(Linear(len(model.tokenizer)), model.tokenizer, LABELS)
    labels = linear.predict(sample.texts)
    results = textward.attack(linear, sample.texts, labels, "guided", max_rate=0.001, precision="float32", width=1)
    possible = []
    for result in results:
        document = Document(result.original)
        swaps = [(i, new) for i, word in enumerate(document.words) for new in wordnet().candidates(word)]
        possible.append(bool((linear.predict([document.apply([swap]) for swap in swaps]) != result.label).any()))
    assert 10 <= sum(possible) < len(possible)
    assert [result.succeeded for result in results] == possible


@pytest.mark.parametrize("recipe", ["pwws", "guided", "random", "deepwordbug", "bae"])
def test_no_query_is_spent_past_the_window(recipe, stand_ins):
    seen = "a good film with a fine cast"
    model = untrained([seen, "great story"], max_length=7)
    label, settings = int(model.predict([seen])[0]), offline(recipe, stand_ins) | {"max_rate": None}
    short, long = (
        textward.attack(model, [text], [label], recipe, **settings)[0] for text in (seen, seen + " great story" * 50)
    )
    assert long.words == 7
    assert all(edit.index < 7 for edit in long.edits)
    assert (long.queries, long.edits) == (short.queries, short.edits)
