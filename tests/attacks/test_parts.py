"""Candidates, constraints and the helper models behind them."""

import json
import subprocess
import threading
import zipfile
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from random import Random

import nltk
import numpy as np
import pytest
import torch
import transformers
from helpers import bag_of_words

import textward
from textward import TextwardError
from textward.attacks import Attack, Claim
from textward.lexicons import neighbours as lexicon
from textward.lexicons import tagging, typos, wordnet
from textward.models.helpers import LanguageModel, MaskedLM, SentenceEncoder
from textward.text import Document
from textward.threats.constraints import FewCharacters, NoAntonym, SamePartOfSpeech, Similar
from textward.threats.context import Context

VECTORS = "good 1 0 0\nfine 0.9 0.1 0\nNice 3 3 0\nbad -1 0 0\n<x> 1 0 0.01\n"


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("TEXTWARD_CACHE", str(tmp_path / "cache"))


def test_typos_by_hand():
    assert typos.transposed("film", True) == ["flim"]
    assert typos.shortened("film", True) == ["flm", "fim"]
    assert typos.lengthened("film", True, Random(0), " ") == ["f ilm", "fi lm"]
    assert {word[1] for word in typos.mistyped("aSk")} == set("WEADZX")
    assert [word.isascii() for word in typos.disguised("Ab-c")] == [False, False]
    assert typos.shortened("a", False) == []


def test_neighbours_come_from_vectors_in_order_of_cosine(tmp_path):
    (tmp_path / "v.txt").write_text(VECTORS)
    table = lexicon.neighbours(tmp_path / "v.txt")
    assert table.nearest("Good", 50, -1) == ["fine", "nice", "bad"]
    assert table.nearest("good", 50, 0.8) == ["fine"]
    assert table.nearest("absent", 50, 0) == []
    assert len(list(tmp_path.glob("cache/*.npz"))) == 1


def test_the_vectors_are_checked_and_downloaded_once(tmp_path, monkeypatch):
    with zipfile.ZipFile(tmp_path / "v.zip", "w") as archive:
        archive.writestr("counter-fitted-vectors.txt", VECTORS)
    (tmp_path / "portal.zip").write_text("<html>Please sign in</html>")
    blob_id = subprocess.check_output(["git", "hash-object", "v.zip"], cwd=tmp_path, text=True).strip()
    monkeypatch.setattr(lexicon, "BLOB_ID", blob_id)
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        for name, cause in (("none", "404"), ("portal", "another file")):
            monkeypatch.setattr(lexicon, "URLS", [f"http://127.0.0.1:{server.server_port}/{name}.zip"])
            with pytest.raises(TextwardError, match=rf"{cause}.*lexicon\.path=FILE"):
                lexicon.neighbours()
        lexicon.URLS.append(f"http://127.0.0.1:{server.server_port}/v.zip")
        first = lexicon.neighbours()
        server.shutdown()
    assert lexicon.neighbours().name == first.name
    assert first.name.startswith("counter-fitted-vectors.txt@")
    assert first.nearest("good", 50, 0.8) == ["fine"]


@pytest.mark.parametrize("stored", [["good"], {"good": "fine"}, {"good": []}])
def test_a_bad_table_is_named(stored, tmp_path):
    (tmp_path / "t.json").write_text(json.dumps(stored))
    with pytest.raises(TextwardError, match="must be a table"):
        lexicon.neighbours(tmp_path / "t.json")


def test_tags_agree_with_nltk_on_a_wider_window(real_tagger, sample):
    for words in (Document(text).words for text in sample.texts):
        for index in range(4, len(words)):
            window = words[index - 4 : index + 4]
            assert tagging.tag_in_place(words, index, words[index]) == nltk.pos_tag(window)[4][1]
    words = ["they", "like", "the", "film"]
    assert not SamePartOfSpeech(True).fits(words, 3, "quickly")
    assert SamePartOfSpeech(False).fits(words, 3, "movie")


def test_characters_are_counted_as_levenshtein_does():
    variants = [((0, "flim"),), ((0, "fillm"), (1, "god")), ((0, "flim"), (1, "g ood"))]
    with pytest.raises(StopIteration) as stop:
        next(FewCharacters(2).allows(Context(Document("film good"), 2, Random(), False), variants))
    assert stop.value.value == [True, True, False]


def test_a_search_cannot_claim_what_the_constraints_forbid(stand_ins):
    def outcome(threshold):
        class Claims(Attack):
            def own_constraints(self):
                return [Similar(stand_ins["encoder"], threshold, "text")]

            def search(self, target):
                yield Claim(((1, "well"),))

        return textward.attack(bag_of_words({"good": 2}, -1), ["a good film"], [1], Claims())[0].outcome

    assert (outcome(0), outcome(0.9999)) == ("success", "failure")


def stock(kind, folder, text):
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    with torch.no_grad():
        return tokenizer, kind.from_pretrained(folder).eval()(**tokenizer(text, return_tensors="pt"))[0][0]


def test_helpers_agree_with_transformers(stand_ins):
    text, longer = "a good film", "the story of a very long and very dull film"
    _, states = stock(transformers.AutoModel, stand_ins["encoder"], text)
    ours = SentenceEncoder.load(stand_ins["encoder"], "cpu")([longer, text], False)[1]
    np.testing.assert_allclose(ours, states.mean(0) / states.mean(0).norm(), atol=1e-5)

    tokenizer, logits = stock(transformers.AutoModelForMaskedLM, stand_ins["masked_lm"], "a <mask> film")
    expected = [word for word in tokenizer.convert_ids_to_tokens(logits[2].topk(20).indices) if word.isalpha()][:5]
    assert MaskedLM.load(stand_ins["masked_lm"], "cpu")([(text, ((2, 6),), 5, True)], False) == [[expected]]

    tokenizer, logits = stock(transformers.AutoModelForCausalLM, stand_ins["language_model"], "a good")
    film, movie = logits[2, tokenizer.convert_tokens_to_ids(["film", "movie"])]
    [[drops]] = LanguageModel.load(stand_ins["language_model"], "cpu")([(text, (((7, 11), ("film", "movie")),))], False)
    np.testing.assert_allclose(drops, [0, movie - film], atol=1e-5)


def test_a_word_of_many_pieces_gets_a_bounded_number_of_candidates(stand_ins):
    word = "zqxjkvwzqxjkvwzqxjkvwzqxjkvw"
    [[found]] = MaskedLM.load(stand_ins["masked_lm"], "cpu")([(word, ((0, len(word)),), 8, False)], False)
    assert len(found) <= 8
    assert all(wordnet().lemmas(word) for word in found)


@pytest.mark.parametrize(
    ("old", "new", "fits"),
    [("loved", "hated", False), ("Best", "worst", False), ("wins", "loses", False), ("loved", "liked", True)],
)
def test_bert_attack_leaves_out_antonyms(old, new, fits):
    assert NoAntonym() in Attack.built_in()["bert_attack"]().own_constraints()
    assert NoAntonym().fits([old], 0, new) is fits


def test_helpers_are_pooled_across_texts_and_loaded_only_when_needed(model, sample, stand_ins, monkeypatch):
    calls, original = [], SentenceEncoder.__call__
    monkeypatch.setattr(
        SentenceEncoder, "__call__", lambda self, items, fast: calls.append(len(items)) or original(self, items, fast)
    )
    textward.attack(
        model, sample.texts, sample.labels, "deepwordbug", encoder="no/such-model", masked_lm="no/such-model"
    )
    textward.attack(
        model, sample.texts, sample.labels, "textbugger", encoder=stand_ins["encoder"], lexicon=stand_ins["lexicon"]
    )
    assert 0 < len(calls) < len(sample) < max(calls)
