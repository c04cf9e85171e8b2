import numpy as np
import pytest
from helpers import bag_of_words

import textward
from textward import TextwardError
from textward.attacks import Attack, Claim, run_attack
from textward.attacks.log import read_log
from textward.attacks.recipes.pwws import PWWS
from textward.attacks.ties import best, ranking
from textward.data import Split


def test_a_spent_budget_is_not_a_failure():
    calls = []
    model = bag_of_words({}, bias=1, calls=calls)
    [unlimited] = textward.attack(model, ["a good film"], [1])
    assert unlimited.outcome == "failure"
    assert unlimited.queries == len(calls) == len(set(calls))
    assert textward.attack(model, ["a good film"], [1], budget=unlimited.queries)[0].outcome == "failure"
    calls.clear()
    [limited] = textward.attack(model, ["a good film"], [1], budget=5)
    assert limited.outcome == "out_of_budget"
    assert not limited.survived
    assert len(calls) <= 5


@pytest.mark.parametrize(
    ("swaps", "outcome"),
    [
        (((1, "well"),), "success"),
        (((2, "movie"),), "failure"),  # does not fool the model
        (((1, "terrible"),), "error"),  # not a candidate
        (((1, "well"), (2, "movie")), "error"),  # too many
    ],
)
def test_a_search_cannot_cheat(swaps, outcome):
    class Claims(Attack):
        def search(self, target):
            yield Claim(swaps)

    [result] = textward.attack(bag_of_words({"good": 2}, bias=-1), ["a good film"], [1], Claims())
    assert result.outcome == outcome


def test_one_broken_search_does_not_lose_the_others():
    class Fragile(PWWS):
        def search(self, target):
            assert "film" not in target.words, "no films"
            yield from super().search(target)

    results = textward.attack(bag_of_words({"good": 2}, -1), ["good film", "good cast"], [1, 1], Fragile())
    assert [result.outcome for result in results] == ["error", "success"]
    assert "no films" in results[0].error


def test_a_killed_attack_resumes_with_every_text_once(model, mr, tmp_path):
    split, log, calls = mr["validation"].sample(200, 0), tmp_path / "log.jsonl", []

    def run(limit):
        def predict(texts):
            calls.extend(texts)
            if len(calls) > limit:
                raise KeyboardInterrupt
            return model.predict_proba(texts)

        calls.clear()
        return run_attack(textward.from_callable(predict, model.labels), PWWS(), split, log=log)

    whole, cost = run(np.inf), len(calls)
    log.unlink()
    with pytest.raises(KeyboardInterrupt):
        run(cost * 0.8)
    finished = [result.index for result in read_log(log)]
    assert 0 < len(finished) < 200
    assert finished != sorted(finished)
    log.write_bytes(log.read_bytes()[:-20])
    resumed = run(np.inf)
    assert len(calls) < cost
    assert [result.index for result in read_log(log)] == list(range(200))
    assert read_log(log) == resumed
    assert [r.text for r in resumed] == [r.text for r in whole]


def test_a_log_of_other_texts_is_refused(tmp_path):
    model, log = bag_of_words({}, 1), tmp_path / "log.jsonl"
    run_attack(model, PWWS(), Split(["good"], [1]), log=log)
    with pytest.raises(TextwardError, match="other texts"):
        run_attack(model, PWWS(), Split(["fine"], [1]), log=log)
    assert read_log(log)[0].original == "good"


@pytest.mark.parametrize(
    ("labels", "settings", "message"),
    [
        ([1, 1], {}, "1 texts but 2 labels"),
        ([1], {"recipe": "pws"}, "Did you mean 'pwws'"),
        ([1], {"recipe": "guided"}, "needs gradients.*pwws"),
        ([1], {"max_rate": 25}, "max_rate=25"),
        ([1], {"maxrate": 0.1}, "Did you mean 'max_rate'"),
    ],
)
def test_bad_arguments_are_named(labels, settings, message):
    with pytest.raises(TextwardError, match=message):
        textward.attack(bag_of_words({}), ["good"], labels, **settings)


def test_near_ties_go_to_the_earlier():
    scores = np.array([0.1, 0.5, 0.5 + 4e-7, 0.3])
    assert best(scores) == 1
    assert ranking(scores) == [1, 2, 3, 0]
