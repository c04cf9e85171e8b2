import pytest
from helpers import bag_of_words

from textward.data import Split
from textward.defenses.at import AT
from textward.defenses.rat import RAT
from textward.defenses.rse import RSE
from textward.text import Document

TEXT = (
    "good film fine cast great story nice music bad sound poor light and the of it is to in on"  # 12 of 20 can change
)


def changed(before, after):
    return sum(a != b for a, b in zip(Document(before).tokens, Document(after).tokens, strict=True))


@pytest.mark.parametrize(("wrr", "words"), [(0, 0), (0.01, 1), (0.25, 5), (0.5, 10), (1, 12)])
def test_wrr_is_a_share_of_all_words_capped_by_those_with_synonyms(wrr, words):
    assert changed(TEXT, RAT(trr=1, wrr=wrr).perturbation()(TEXT, 0, 0)) == words


def test_trr_is_the_share_of_texts_and_they_differ_by_epoch_and_seed(mr):
    perturb, texts = RAT().perturbation(), mr["train"].texts

    def chosen(seed, epoch):
        return {text for text in texts if perturb(text, seed, epoch) != text}

    first = chosen(0, 0)
    assert first == chosen(0, 0)
    assert len(first) / len(texts) == pytest.approx(0.25, abs=0.015)
    for other in (chosen(0, 1), chosen(1, 0)):
        assert len(first & other) / len(first) == pytest.approx(0.25, abs=0.04)


def test_rse_draws_a_rate_for_every_text():
    assert {changed(TEXT, RSE().perturbation()(TEXT, 0, epoch)) for epoch in range(100)} == {2, 3, 4, 5}


def test_the_pool_is_a_tenth_of_the_data_and_fools_the_victim(model, mr, tmp_path):
    from textward.attacks.log import read_log

    train = mr["train"].sample(600, 0)
    pool = AT().pool().build(model, train, 0, tmp_path)
    assert len(pool) == len(set(pool.texts)) == 60
    assert (model.predict(pool.texts) != pool.labels).all()
    made = {result.text: result for log in tmp_path.glob("*.jsonl") for result in read_log(log)}
    originals = [made[text].original for text in pool.texts]
    assert set(originals) <= set(train.texts)
    assert (model.predict(originals) == pool.labels).all()
    assert max(len(made[text].edits) / len(Document(made[text].original).words) for text in pool.texts) < 0.25


def test_a_pool_gives_up_on_a_victim_that_nothing_moves():
    calls, train = [], Split([f"text {number}" for number in range(9000)], [1] * 9000)
    assert len(AT().pool().build(bag_of_words({}, 5, calls), train, 0)) == 0
    assert 1000 <= len(set(calls) & set(train.texts)) <= 2000
