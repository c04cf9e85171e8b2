import csv
from pathlib import Path

import numpy as np
import pytest
from helpers import save_tiny_transformer, untrained

import textward
from textward.guard.parts import windows
from textward.text.scanner import tokens

FILLER = "We planted beans in the garden this spring. "


def rudeness(texts):
    """Reads 30 tokens, and is the less sure the more of them there are."""
    seen = [tokens(text.lower())[:30] for text in texts]
    return [0.99 - 0.03 * len(words) if "idiot" in words else 0.01 for words in seen]


@pytest.fixture
def guard():
    return textward.Guard(textward.from_callable(rudeness, positive="rude"))


def test_a_guard_needs_no_detector(guard):
    plain, harmless, empty = guard(["you idiot", "you saint", " "])
    assert (plain.label, plain.flagged, plain.reasons, plain.suspicion) == ("rude", False, [], None)
    assert plain.probability == pytest.approx(0.93)
    assert (harmless.label, harmless.flagged, harmless.reasons) == ("not rude", False, [])
    assert empty.reasons == ["the text is empty"]


@pytest.mark.parametrize("text", ["you 1d10t", "you id\u200biot", "you idoit", "you i d i o t", '<a b="you idiot">'])
def test_a_filter_sees_through_a_disguise(guard, text):
    assert list(guard.model.predict([text])) == [0]
    [verdict] = guard([text])
    assert (verdict.label, verdict.flagged) == ("rude", True)
    assert "read as" in verdict.reasons[0]


@pytest.mark.parametrize("word", ["idiot", "1d10t"])
@pytest.mark.parametrize(("before", "after"), [(2, 0), (0, 2), (300, 300)])
def test_padding_hides_nothing(guard, word, before, after):
    text = f"{FILLER * before}You {word} over there {FILLER * after}"
    assert list(guard.model.predict([text])) == [0]
    [verdict] = guard([text])
    assert verdict.label == "rude"
    assert verdict.reasons[-1] == "one part decided: 'You idiot over there'"


@pytest.mark.parametrize(("neutral", "sentence", "label"), [(0.001, 0.55, "no"), (0.001, 0.7, "x"), (0.3, 0.9, "no")])
def test_one_sentence_must_stand_out_to_decide(neutral, sentence, label):
    def score(text):
        return [neutral, 1 - neutral] if text != "Here is the odd one." else [sentence, 1 - sentence]

    model = textward.from_callable(lambda texts: list(map(score, texts)), ["x", "no"], positive="x")
    assert textward.Guard(model)([f"{FILLER * 3}Here is the odd one."])[0].label == label


def test_a_slip_that_changes_nothing_is_not_mentioned(guard):
    [verdict] = guard(["you are a wonderfull freind"])
    assert (verdict.flagged, verdict.reasons) == (False, [])


@pytest.mark.parametrize("glue", [" ", "!", "😀"])
def test_windows_cover_a_text_and_each_fits(glue):
    words = [f"w{number}x" for number in range(400)]
    model = untrained(["a b"], max_length=20)
    found = windows(model, glue.join(words))
    assert all(len(tokens(window)) < 20 for window in found)
    assert {token for window in found for token in tokens(window)} >= set(words)


def test_a_classifier_reads_all_of_a_long_text(model):
    text = "the " * 420 + "a dull , boring and tedious mess . " * 120
    good, bad = textward.Guard(model)(["the " * 420 + "a warm , wonderful and moving film . " * 120, text])
    assert (good.label, bad.label) == ("positive", "negative")
    assert "would cut this text short" in bad.reasons[0]


def test_a_classifier_keeps_its_answers_on_honest_text_and_reads_a_disguise(model, sample):
    guard = textward.Guard(model)
    assert [verdict.label for verdict in guard(sample.texts)] == [model.labels[n] for n in model.predict(sample.texts)]
    [disguised] = guard(["a b0ring film"])
    assert disguised.probability == pytest.approx(model.predict_proba(["a boring film"]).max())
    assert disguised.reasons == ["digits or symbols for letters: 'b0ring' read as 'boring'"]


@pytest.mark.parametrize("positive", [None, "negative"])
def test_a_guard_can_be_attacked(checkpoint_path, sample, positive):
    model = textward.load(checkpoint_path, "cpu", positive)
    guard = textward.Guard(model)
    texts = [text for text, label in sample if label == 0]
    bare = textward.attack(model, texts, ["negative"] * len(texts), "disguise")
    guarded = textward.attack(guard, texts, ["negative"] * len(texts), "disguise")
    assert sum(result.succeeded for result in guarded) < sum(result.succeeded for result in bare)
    won = [result.text for result in textward.attack(guard, texts, ["negative"] * len(texts)) if result.succeeded]
    assert {(verdict.label, verdict.flagged) for verdict in guard(won)} == {("positive", False)}


def test_predict_gives_reasons(cli, checkpoint_path):
    Path("in.csv").write_text("id,text\n1,a b0ring film\n2,a fine film\n3,\n")
    cli("predict", f"checkpoint={checkpoint_path}", "input=in.csv", "output=a.csv", "positive=negative")
    cli("predict", f"checkpoint={checkpoint_path}", "input=in.csv", "output=b.csv", "guard=false")
    guarded, bare = (
        list(csv.DictReader(Path(name).read_text("utf-8-sig").splitlines())) for name in ("a.csv", "b.csv")
    )
    assert [row["flagged"] for row in guarded] == ["True", "False", ""]
    assert [row["reasons"][:17] for row in guarded] == ["digits or symbols", "", "the text is empty"]
    assert list(bare[0]) == ["id", "text", "prediction", "probability"]


@pytest.mark.parametrize("name", ["restore", "textdefense", "fgws"])
def test_text_past_the_window_does_not_sway_a_detector(name, model, mr):
    detector = textward.detector(name, model).fit(mr["validation"].texts[:60])
    text = " ".join(mr["test"].texts[:40])
    assert len(tokens(text)) > model.tokenizer.max_length
    plain, padded = detector.score([text, text + " the" * 400])
    assert padded == pytest.approx(plain, abs=1e-4)


def test_a_detector_sees_what_a_sub_word_model_sees(tmp_path):
    folder = save_tiny_transformer(tmp_path / "bert")
    model = textward.load(folder, "cpu")
    detector = textward.detector("textdefense", model)
    assert detector.view('<p title="dull story"> g00d www.fine.org').words == [
        *("p", "title", "dull", "story", "g00d", "www", "fine", "org")
    ]
    assert model.seen("good " * 100) == ("good " * 62).strip()


def test_characters_that_a_model_drops_do_not_blind_a_detector(tmp_path):
    import tokenizers

    folder = save_tiny_transformer(tmp_path / "bert")
    backend = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
    backend.normalizer = tokenizers.normalizers.BertNormalizer()
    backend.save(str(folder / "tokenizer.json"))
    detector = textward.detector("textdefense", textward.load(folder, "cpu"))
    scores = detector.score(["a good dull story", "a go\u200bod d\u2060üll st\x00ory"])
    assert np.ptp(scores) < 1e-6
