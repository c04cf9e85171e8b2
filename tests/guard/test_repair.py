from random import Random
from typing import get_args

import pytest
from helpers import save_tiny_transformer
from hypothesis import given
from hypothesis import strategies as st

import textward
from textward.guard.repair import Repairer
from textward.lexicons.disguises import Kind, spellings

repair = Repairer()


@pytest.mark.parametrize(
    ("word", "kind", "certain"),
    [
        ("1d10t", "digits or symbols for letters", True),
        ("id!ot", "digits or symbols for letters", True),
        ("id*ot", "digits or symbols for letters", True),
        ("\u0456d\u0456\u043et", "look-alike letters", True),
        ("id\u200biot", "invisible characters", True),
        ("ｉｄｉｏｔ", "full-width or styled letters", True),
        ("𝐢𝐝𝐢𝐨𝐭", "full-width or styled letters", True),
        ("i d i o t", "spaced-out letters", True),
        ("i.d.i.o.t", "spaced-out letters", True),
        ("ídíöt", "accents", False),
        ("idiooooot", "repeated letters", False),
        ("idoit", "misspelling", False),
    ],
)
def test_each_disguise_is_undone_and_named(word, kind, certain):
    found = repair(f"you are an {word}, my friend")
    assert found.readings[0] == "you are an idiot, my friend"
    assert [each.kind for each in found.repairs] == [kind]
    assert found.certain is certain


def test_a_missing_apostrophe_is_no_disguise():
    assert repair("they arent here and i dont mind").repairs == []


def test_a_doubled_letter_may_hide_a_word_that_the_dictionary_lacks():
    assert "what an arse he is" in repair("what an arrse he is").readings


def test_a_sub_word_models_whole_words_are_left_alone(tmp_path):
    save_tiny_transformer(tmp_path, words=("admin", "bot"))
    knowing = Repairer(textward.load(tmp_path).known_words)
    assert repair("ask the admin-bot about it").readings
    assert knowing("ask the admin-bot about it").readings == []
    assert knowing("ask the 1d10t about it").readings[0] == "ask the idiot about it"


def test_joined_words_are_parted():
    assert repair("what a stupidmovie that was").readings == ["what a stupid movie that was"]
    assert Repairer({"you", "fool"})("you_fool").readings == ["you fool"]


@pytest.mark.parametrize("kind", [kind for kind in get_args(Kind) if kind != "joined"])
@pytest.mark.parametrize("word", ["terrible", "Stupid", "boring"])
def test_what_the_attack_writes_is_read_back(word, kind):
    disguised = [spelling for seed in range(5) for spelling in spellings(word, kind, Random(seed))]
    assert disguised
    for spelling in disguised:
        assert f"it was {word.lower()} to me" in map(str.lower, repair(f"it was {spelling} to me").readings), spelling


@pytest.mark.parametrize(
    "text",
    [
        "We sell mp3 players and B2B software, in 4K and on the PS4.",
        "It came 4th, after 45s, for $5 at 10am.",
        "José and Zoë met Müller at the café.",
        "Это совершенно обычный текст, а сор и оса в нём тоже есть.",
        "Αυτό είναι ένα απλό κείμενο.",
        "Die Straße ist heute wegen einer Baustelle gesperrt.",
        "این یک متن\u200cساده است",
        "これは ordinary な文です。",
        "A family 👨\u200d👩\u200d👧 and a heart ❤\ufe0f",
        "Set x = f(a, b) + 10 in C++ or see https://example.org/a1b3c, at 5 μm.",
        "The U.S.A. is *really* big!",
        "one<br />two",
        "",
    ],
)
def test_honest_text_is_left_alone(text):
    assert repair(text) == ([], [])


@pytest.mark.parametrize(
    "text", ["My résumé is naïve.", "ＮＨＫのニュースを見ました。", "hy\u00adphen\u00adated words", "x = sha1(utf8)"]
)
def test_honest_text_is_never_a_certain_disguise(text):
    assert not repair(text).certain


@given(st.text(max_size=60) | st.text("ai1*! .<>\u200bоｉ\u0301\ud800", max_size=30))
def test_any_text_can_be_repaired(text):
    found = repair(text)
    assert bool(found.readings) == bool(found.repairs)
