import json
from pathlib import Path

import pytest
from helpers import bag_of_words
from hypothesis import given
from hypothesis import strategies as st

import textward
from textward.text import Document
from textward.text.scanner import fold, match_case

# Each editable word stands in braces.
MARKED = [
    "{Superb}.<br /><br />{Weak} {plot}",
    '<a href="best.html">{link}</a> {if} {a} < {b} {and} {c} > {d}',
    "{Bread} &amp; {jam} &#39; &quot;",
    "{Visit} https://fine.example/great-show {or} www.fine.example/top {now}",
    "@glad {mail} kind.words@fine.example {later}",
    "{fine} [CLS] {poor} [MASK] <s> <|endoftext|> {show}",
    "{We} {won’t} {and} {didn't}",
    "{a} {low-key} {show}--{quite} {good}—{honestly} - {yes}",
    "'{slow}' “{thin}” _{loud}_ *{bold}*",
    "{re\u0301sume\u0301} {résumé}",
    "{कहानी} {बुरी} {थी}",
    "{top-notch} {很}{棒}{show} {wasn't}",
    "{İzmir} {was} {fine}",
    "{printed} {in} {tin}",
    "{Paid} €2,500.75 {for} 3D, 10/10 {at} 9:30",
    "{good}\t{cast}\r\n{fine} 🎬\u00a0{plot}",
    "÷ 🎬 !?",
    "",
]
SHARED = Path(__file__).parents[3] / "shared/cases/text.jsonl"


def cases():
    for marked in MARKED:
        yield (marked.replace("{", "").replace("}", ""), [part.partition("}")[0] for part in marked.split("{")[1:]])
    if SHARED.exists():  # a larger collection of hard inputs, where one lies beside the checkout
        for line in SHARED.read_text(encoding="utf-8").splitlines():
            yield json.loads(line)["text"], json.loads(line)["words"]


@pytest.mark.parametrize(("text", "words"), list(cases()))
def test_only_words_are_editable(text, words):
    document = Document(text)
    assert document.words == words
    assert [text[start:end] for start, end in document.spans] == words


@pytest.mark.parametrize("marked", MARKED)
def test_edits_hit_their_words_and_nothing_else(marked):
    document = Document(marked.replace("{", "").replace("}", ""))
    assert document.apply((index, f"{{{word}}}") for index, word in enumerate(document.words)) == marked


@given(st.text(), st.randoms())
def test_undoing_edits_restores_any_text(text, rng):
    document = Document(text)
    swaps = [(index, "x y") for index in range(len(document.words)) if rng.random() < 0.5]
    edited = document.apply(swaps)
    for edit in document.edits(swaps):
        assert edited[edit.start : edit.start + 3] == "x y"
        edited = edited[: edit.start] + edit.old + edited[edit.start + 3 :]
    assert edited == text


def test_a_split_word_counts_once_and_shifts_nothing():
    document = Document("I think this film is one of the best of the year")
    swaps = ((8, "finest"), (2, "th is"))
    assert document.apply(swaps) == "I think th is film is one of the finest of the year"
    assert [edit.old for edit in document.edits(swaps)] == ["this", "best"]


@pytest.mark.parametrize(
    ("word", "expected"), [("TERRIBLE", "AWFUL"), ("Great", "Awful"), ("bad", "awful"), ("X", "Awful")]
)
def test_a_substitute_takes_the_case_of_its_word(word, expected):
    assert match_case("awful", word) == expected


@pytest.mark.parametrize("text", ["", "× 😀 ...", "it is what it is"])
def test_a_text_with_nothing_to_change_is_unattackable(text):
    [result] = textward.attack(bag_of_words({}, bias=1), [text], [1])
    assert (result.outcome, result.text, result.edits) == ("unattackable", text, ())


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("cold.\\n\\nsoup", ["cold"]),
        ("the firm #39;s plan", ["the", "firm", "plan"]),
        ("a quot;big quot; deal &amp; more", ["a", "big", "deal", "more"]),
    ],
)
def test_escapes_come_through_edits_whole(text, words):
    document = Document(text)
    assert document.words == words
    edited = document.apply([(index, "x") for index in range(len(words))])
    assert all(edited.count(escape) == text.count(escape) for escape in ("\\n", "#39;s", "quot;", "&amp;"))


def test_a_run_of_combining_marks_is_never_normalised_or_edited(monkeypatch):
    """Either would take time in the square of its length."""
    monkeypatch.setattr("textward.text.scanner.unicodedata", None)
    run = "a" + "\u0301\u0316" * 100_000
    assert Document(f"good {run}").words == ["good"]
    assert fold(run) == run
