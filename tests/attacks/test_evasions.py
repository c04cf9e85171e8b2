"""The attacks that do more than swap words."""

from dataclasses import dataclass
from typing import get_args

import pytest
from helpers import bag_of_words

import textward
from textward.attacks import Attack, Best, Claim
from textward.attacks.recipes.disguise import Disguise
from textward.commands.overrides import compose
from textward.evaluation.disguise_kinds import kinds_that_work
from textward.lexicons.disguises import Kind
from textward.text import Edit, apply_edits

TEXT = "The story is so terrible today, I think."


@pytest.mark.parametrize("kind", get_args(Kind))
def test_each_kind_of_disguise_hides_the_word_that_matters(kind):
    model = bag_of_words({"terrible": -3}, bias=1)
    [result] = textward.attack(model, [TEXT], [0], "disguise", kinds=[kind])
    [edit] = result.edits
    assert edit.old.strip() == "terrible"
    assert result.text == apply_edits(TEXT, result.edits)
    assert (kind == "joined") == ("terribletoday" in result.text)


def test_the_report_tells_the_kinds_that_work_from_those_that_do_not():
    def ignoring_spaces(texts):
        return [0.9 if "terrible" in text.replace(" ", "") else 0.1 for text in texts]

    model = textward.from_callable(ignoring_spaces, positive="rude")
    kinds = kinds_that_work(model, Disguise(), textward.attack(model, [TEXT], ["rude"], "disguise"))
    assert {kind for kind, share in kinds.items() if not share} - {"repeated"} == {"spaced", "joined"}


@pytest.mark.parametrize(("seen", "side"), [(slice(50), "start"), (slice(-50, None), "end")])
def test_padding_pushes_a_text_out_of_either_end_of_the_window(seen, side):
    model = textward.from_callable(
        lambda texts: [0.1 + 0.8 * ("terrible" in t.split()[seen]) for t in texts], positive="x"
    )
    [result] = textward.attack(model, ["terrible"], ["x"], "padding")
    assert result.succeeded
    assert [edit.old for edit in result.edits] == [""]
    assert result.text.endswith(" terrible") if side == "start" else result.text.startswith("terrible ")
    [short] = textward.attack(model, ["terrible"], ["x"], "padding", max_words=20)
    assert short.outcome == "failure"


def test_charmer_makes_the_fewest_edits_within_its_limits():
    model = bag_of_words({"terrible": -3, "story": -2}, bias=1)
    [result] = textward.attack(model, [TEXT], [0], "charmer")
    assert len(result.edits) == 2
    assert all(abs(len(edit.new) - len(edit.old)) <= 1 for edit in result.edits)
    for limit in ({"max_characters": 1}, {"max_rate": 0.1}):
        assert textward.attack(model, [TEXT], [0], "charmer", **limit)[0].outcome == "failure"


@dataclass(frozen=True, kw_only=True)
class Inserting(Attack):
    edits_spans = True

    def search(self, target):
        start, _ = target.document.spans[1]
        swap = (4, target.candidates[4][0])
        choice = yield Best([(swap, target.document.edit(start, start, word)) for word in ("new ", "lovely ")])
        yield Claim(choice.swaps)


def test_an_attack_of_ones_own_can_insert_text_and_swap_words():
    [result] = textward.attack(bag_of_words({"terrible": -3, "lovely": 2}, bias=-1), [TEXT], [0], Inserting())
    assert result.text == "The lovely story is so abominable today, I think."
    assert result.edits[0] == Edit(1, 4, 4, "", "lovely ")


@pytest.mark.parametrize(
    ("allowed", "edits", "message"),
    [
        (False, [Edit(0, 0, 0, "", "x")], "needs edits_spans"),
        (True, [Edit(0, 0, 3, "The", "x"), Edit(0, 1, 2, "h", "x")], "overlaps"),
        (True, [Edit(0, 0, 3, "But", "x")], "does not fit"),
        (True, [Edit(0, 0, 0, "", "x")] * 3, "may change 2 words"),
    ],
)
def test_a_claim_of_spans_is_held_to_the_rules(allowed, edits, message):
    class Cheat(Attack):
        edits_spans = allowed

        def search(self, target):
            yield Claim(tuple(edits))

    [result] = textward.attack(bag_of_words({"terrible": -3}), [TEXT], [0], Cheat())
    assert message in result.error


@pytest.mark.parametrize("recipe", ["typos", "disguise"])
def test_a_family_follows_its_gradient_search_with_a_black_box_one(recipe, model):
    attack = Attack.choose_one(recipe).make()
    assert len(attack.stages(model)) == 2
    assert [stage.needs_gradients for stage in attack.stages(bag_of_words({}))] == [False]


@pytest.mark.parametrize(
    ("options", "names"),
    [
        ({}, ["standard", "typos", "disguise", "padding"]),
        ({"attack.max_rate": "0.1"}, ["cascade", "typos", "disguise", "padding"]),
        ({"constraints": "strict"}, "cascade"),
        ({"attack": "standard"}, "standard"),
    ],
)
def test_the_default_attacks(options, names):
    assert compose("evaluate", options).config["attack"]["name"] == names
