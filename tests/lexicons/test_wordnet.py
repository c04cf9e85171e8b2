import json
from pathlib import Path

import pytest

import textward
from textward.lexicons import wordnet
from textward.text.scanner import is_word, is_word_or_number, tokens


def test_synonyms_equal_the_answers_recorded_from_nltk():
    answers = json.loads((Path(__file__).parent / "nltk_answers.json").read_text())
    assert sum(map(bool, answers.values())) > 400
    assert {word: " ".join(wordnet().synonyms(word)) for word in answers} == answers


def test_synonyms_equal_nltk_on_every_word_of_mr(mr):
    from nltk.corpus import wordnet as reference

    try:
        reference.ensure_loaded()
    except LookupError:
        pytest.skip("NLTK has no WordNet here; set NLTK_DATA")
    for word in {token for text in mr["train"].texts for token in tokens(text) if is_word(token)}:
        names = {name.lower() for synset in reference.synsets(word) for name in synset.lemma_names()}
        expected = {name for name in names if "_" not in name and is_word_or_number(name)} - {word}
        assert set(wordnet().synonyms(word)) == expected, word


@pytest.mark.parametrize(
    ("word", "synonym"), [("films", "movie"), ("hated", "detest"), ("geese", "goose"), ("worse", "bad")]
)
def test_inflected_forms_have_synonyms(word, synonym):
    assert synonym in wordnet().synonyms(word)


@pytest.mark.parametrize("word", ["A", "a", "I", "Not", "NOT", "not", "Don’t"])
def test_stop_words_match_in_any_case(word):
    assert wordnet().candidates(word) == ()


def test_candidates_take_the_case_and_never_differ_by_case_alone():
    assert "AWFUL" in wordnet().candidates("TERRIBLE")
    assert "Outstanding" in wordnet().candidates("Great")
    for word in ("god", "God", "GOD"):
        assert "god" not in map(str.lower, wordnet().candidates(word))


def test_phrases_are_not_offered():
    assert "movie" in wordnet().candidates("film")
    assert not [word for word in wordnet().candidates("film") if "_" in word or " " in word]


def test_embedded_data_is_small_and_credited():
    files = list(Path(textward.__file__).parent.glob("*/embedded/*"))
    assert sum(file.stat().st_size for file in files) < 4_000_000
    assert sorted(file.name for file in files if file.suffix == ".txt") == [
        "LICENSE-WordNet.txt",
        "NOTICE.txt",
        "NOTICE.txt",
    ]
