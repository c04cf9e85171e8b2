"""Strict swaps, the attack that uses them, and protected words."""

import json
from pathlib import Path

import huggingface_hub
import numpy as np
import pytest
import torch
import transformers
import yaml
from helpers import bag_of_words

import textward
from textward import TextwardError
from textward.attacks import Attack
from textward.defenses import Defense
from textward.evaluation.quality import chance_of_acceptance
from textward.models.slots import JUDGE, SlotReader
from textward.text import Document
from textward.threats.wording import SameFacts, is_sound


@pytest.fixture
def any_swap(helper_files):
    """Strict's rules alone, with no say for the judge."""
    return {"constraints": "strict", "judge": helper_files["judge"], "min_naturalness": 0}


@pytest.fixture
def real_judge(real_tagger):
    weights = huggingface_hub.try_to_load_from_cache(JUDGE, "model.safetensors")
    if not isinstance(weights, str):
        pytest.skip(f"needs {JUDGE} in the Hugging Face cache")
    return str(Path(weights).parent)


def offered(text, old, **settings):
    return {edit.new for edit in textward.substitutes(text, **settings) if edit.old == old}


@pytest.mark.parametrize(
    ("text", "old", "wanted", "unwanted"),
    [
        ("he hated it", "hated", "detested", "detest"),
        ("he hated it", "hated", "detested", "hat"),
        ("two good films", "films", "movies", "movie"),
        ("she has chosen well", "chosen", "selected", "select"),
        ("it is a terrible film", "terrible", "dreadful", "awful"),
        ("it is an awful film", "awful", "atrocious", "dreadful"),
    ],
)
def test_strict_inflects_a_word_to_fit(text, old, wanted, unwanted, any_swap, real_tagger):
    found = offered(text, old, **any_swap)
    assert wanted in found
    assert unwanted not in found


@pytest.mark.parametrize(
    ("text", "index", "new", "fits"),
    [
        ("he hated it", 1, "hat", False),
        ("he hated it", 1, "detest", False),
        ("he hated it", 1, "loathed", True),
        ("two good films", 2, "movie", False),
        ("two good films", 2, "movies", True),
        ("it is a terrible film", 3, "dreadful", True),
        ("it is a terrible film", 3, "awful", False),
        ("it is a terrible film", 3, "terribly", False),
    ],
)
def test_strict_keeps_the_form_of_a_word(text, index, new, fits, any_swap, real_tagger, tmp_path):
    old = text.split()[index]
    (tmp_path / "table.json").write_text(json.dumps({old: [new]}))
    assert (new in offered(text, old, lexicon=tmp_path / "table.json", **any_swap)) is fits


def test_strict_refuses_what_plain_pwws_does(any_swap, stand_ins):
    model = bag_of_words({"hated": -3, "hat": 2}, bias=1)
    [plain] = textward.attack(model, ["he hated it"], [0])
    [strict] = textward.attack(model, ["he hated it"], [0], **any_swap)
    assert plain.text == "he hat it"
    assert strict.text in ("he despised it", "he detested it", "he scorned it")


@pytest.mark.parametrize("word", ["hardly", "three", "Smith", "second"])
def test_negations_numbers_and_names_stay(word, any_swap, real_tagger):
    text = "We hardly saw Smith in the second act, or in three scenes."
    assert offered(text, word)
    assert not offered(text, word, **any_swap)


@pytest.mark.parametrize(("new", "fits"), [("bad", False), ("evil", False), ("never", False), ("fine", True)])
def test_no_opposite_or_negation_comes_in(new, fits):
    assert SameFacts().fits(["very", "good"], 1, new) is fits


def test_a_word_that_only_fits_the_place_is_unsound(real_tagger):
    words = ["it", "was", "very", "funny"]
    assert is_sound(words, 3, "amusing")
    assert not is_sound(words, 3, "long")


def test_slots_give_the_masked_models_own_probabilities(helper_files):
    name = helper_files["judge"]
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    model = transformers.AutoModelForMaskedLM.from_pretrained(name)
    [(_, in_view)] = SlotReader(name, "cpu")([("a good ", "film", " to see")], False)
    with torch.no_grad():
        expected = model(tokenizer("a good film to see", return_tensors="pt").input_ids).logits[0, 3].log_softmax(0)
    movie = tokenizer.convert_tokens_to_ids("movie")
    fit, rank = in_view.standing("movie")
    assert fit == pytest.approx(float(expected[movie]), abs=1e-4)
    assert rank == (expected > expected[movie]).sum()


def test_the_fitted_judge_tells_a_words_senses_apart(real_judge):
    text = "The film is entertaining, and the plot works well."
    strict = {"constraints": "strict", "judge": real_judge}
    assert "movie" in offered(text, "film", **strict)
    assert "patch" in offered(text, "plot", **strict, min_naturalness=0)
    assert "patch" not in offered(text, "plot", **strict)

    chances = []
    for word in ("movie", "celluloid"):
        [result] = textward.attack(bag_of_words({word: 3}, bias=-1), [text], [0])
        chances.append(chance_of_acceptance(result, real_judge, "cpu"))
    assert chances[0] > 0.5 > chances[1]


def test_natural_judges_only_the_words_that_it_reaches(helper_files, real_tagger, monkeypatch):
    read = []
    call = SlotReader.__call__
    monkeypatch.setattr(SlotReader, "__call__", lambda self, items, fast: read.extend(items) or call(self, items, fast))
    model = bag_of_words({"hated": -3}, bias=1)
    settings = {"judge": helper_files["judge"], "lexicon": helper_files["lexicon"], "min_naturalness": 0}
    [result] = textward.attack(model, ["the whole crowd hated this long story"], [0], "natural", **settings)
    assert [edit.old for edit in result.edits] == ["hated"]
    assert result.edits[0].new.endswith("ed")
    assert {word for _, word, _ in read} == {"hated"}


def test_an_audit_estimates_naturalness_of_word_swaps_only(cli, checkpoint_path, helper_files, real_tagger):
    job = ["attack", f"checkpoint={checkpoint_path}", "attack=[guided,disguise]", "samples=60", "output_dir=a"]
    assert "often change the meaning" in " ".join(cli(*job, f"naturalness={helper_files['judge']}").split())
    record = json.loads(Path("a/results.json").read_text())
    won = [result for result in textward.read_attacks("a/attacks/guided.jsonl") if result.succeeded]
    chances = {result.text: chance_of_acceptance(result, helper_files["judge"], "cpu") for result in won}
    judged = [chance for chance in chances.values() if chance is not None]
    assert record["attacks"]["guided"]["naturalness"] == pytest.approx(np.mean(judged))
    assert record["attacks"]["disguise"]["naturalness"] is None
    assert chances[record["examples"]["guided"][0]["text"]] == max(judged) > 0


@pytest.mark.parametrize("recipe", ["pwws", "typos", "disguise", "charmer", "cascade"])
def test_no_attack_touches_a_protected_word(recipe):
    model = bag_of_words({"awful": -3}, bias=1)
    text = "this Awful film was long and slow to end"
    [free], [bound] = (textward.attack(model, [text], [0], recipe, protect=words) for words in ([], ["awful"]))
    assert free.succeeded
    assert bound.outcome == "failure"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_protected_words_may_come_from_a_file(tmp_path, encoding):
    (tmp_path / "words.txt").write_text("Refund\r\n\r\nAcme Corp\r\n", encoding=encoding)
    edits = textward.substitutes("refund the Acme's acme-made kettle", "typos", protect=tmp_path / "words.txt")
    assert {edit.old for edit in edits} == {"kettle"}
    (tmp_path / "words.txt").write_text("")
    with pytest.raises(TextwardError, match="no words to protect"):
        textward.substitutes("a refund", protect=tmp_path / "words.txt")
    with pytest.raises(TextwardError, match=r"give a list, as in \[refund\]"):
        textward.substitutes("a refund", protect="refund")


def test_defenses_spare_protected_words():
    def made(name):
        return Defense.choose_one({"name": name, "protect": ["film"]}).make()

    changed = [made("rse").perturbation()("good film", 0, epoch) for epoch in range(20)]
    assert all(Document(text).words[-1] == "film" for text in changed)
    assert "good film" not in changed
    assert made("online").threat.substitutes("film") == []
    assert "film" in made("rat").pool().attack.threat.protected


def test_attack_protect_reaches_the_whole_run(cli):
    job = ["train", "defense=rat", "attack.protect=[film]", "transfer_attack=pwws", "--cfg", "job"]
    config = yaml.safe_load(cli(*job))
    bound = [config["attack"], config["defense"], config["callbacks"]["attack"], config["transfer_attack"]]
    assert [part["protect"] for part in bound] == [["film"]] * 4


def test_edits_of_any_span_cannot_be_listed():
    with pytest.raises(TextwardError, match="cannot be listed"):
        textward.substitutes("a film", "charmer")
    assert Attack.choose_one("disguise").make().word_threat().name == "disguises"
