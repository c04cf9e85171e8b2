import csv
from dataclasses import replace
from pathlib import Path

import pytest
from helpers import bag_of_words
from hypothesis import given
from hypothesis import strategies as st

import textward
from textward import TextwardError
from textward.text.alignment import edits_between

HEADER = "ground_truth_output,num_queries,original_output,original_score,original_text,perturbed_output,perturbed_score,perturbed_text,result_type"  # noqa: E501
ROWS = """
1.0,18.0,1.0,0.25,"a [[good]] [[film]] , [[sic]]<SPLIT>yes",0.0,0.75,"a [[go od]] [[flick]] , [[sic]]<SPLIT>yes",Successful
0.0,40.0,0.0,0.1,a [[dull]] film,0.0,0.4,a [[slow]] film,Failed
1.0,1.0,0.0,0.6,so so,0.0,0.6,so so,Skipped
"""  # noqa: E501
SAMPLES = sorted((Path(__file__).parents[3] / "shared/data/attack_logs").glob("*.csv"))


def read(tmp_path, text):
    (tmp_path / "log.csv").write_text(text, encoding="utf-8")
    return textward.read_attacks(tmp_path / "log.csv")


def test_a_log_is_read_without_its_marks(tmp_path):
    won, failed, skipped = results = read(tmp_path, HEADER + ROWS)
    assert (won.original, won.text) == ("a good film , [[sic]]\nyes", "a go od flick , [[sic]]\nyes")
    assert [(edit.old, edit.new) for edit in won.edits] == [("good", "go od"), ("film", "flick")]
    assert (won.label, won.prediction, won.label_probability, won.queries) == (1, 0, 0.25, 18)
    assert (failed.outcome, failed.text, failed.edits, skipped.outcome) == (
        "failure",
        "a dull film",
        (),
        "misclassified",
    )
    figures = textward.quality(results, similarity=False)
    assert (figures["success_rate"], figures["words_changed"], figures["queries"]) == (0.5, 0.4, 29)


def one_success(original, perturbed):
    return f'{HEADER}\n1,9,1,0.1,"{original}",0,0.9,"{perturbed}",Successful\n'


def test_a_new_word_may_equal_another_old_one(tmp_path):
    [result] = read(tmp_path, one_success("[[warm]] , [[kind]] and [[calm]]", "[[kind]] , [[calm]] and [[warm]]"))
    assert (result.original, result.text) == ("warm , kind and calm", "kind , calm and warm")
    assert [(edit.old, edit.new) for edit in result.edits] == [("warm", "kind"), ("kind", "calm"), ("calm", "warm")]


@pytest.mark.parametrize(
    "marks",
    [("<font color = green>{}</font>", "<font color = red>{}</font>"), ("\x1b[92m{}\x1b[0m", "\x1b[91m{}\x1b[0m")],
)
def test_colours_are_marks_too(tmp_path, marks):
    [result] = read(
        tmp_path, one_success(f"a {marks[0].format('warm')} [[tale]]", f"a {marks[1].format('hot')} [[tale]]")
    )
    assert (result.original, result.text) == ("a warm [[tale]]", "a hot [[tale]]")
    assert [(edit.old, edit.new) for edit in result.edits] == [("warm", "hot")]


@pytest.mark.parametrize("name", ["[[[[{}]]]]", "{}"])
def test_a_log_of_pairs_is_refused(tmp_path, name):
    pair = f"{name.format('Premise')}: A dog runs<SPLIT>{name.format('Hypothesis')}: It "
    with pytest.raises(TextwardError, match="sentence pair"):
        read(tmp_path, one_success(pair + "[[moves]]", pair + "[[acts]]"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("text,label\na,1\n", "not a TextAttack log"),
        (HEADER + ROWS.replace("0.0,40.0", "neg,40.0"), "line 3 .* ground_truth_output is 'neg'"),
        (HEADER + ROWS.replace("Skipped", "Maximized"), "line 4 .*Maximized"),
    ],
)
def test_a_bad_log_is_named(tmp_path, text, message):
    with pytest.raises(TextwardError, match=message):
        read(tmp_path, text)


def test_ours_round_trip_and_stay_text_in_a_spreadsheet(tmp_path):
    texts = ['=1+1 is "good",\nreally', "'+ good", "-so so", "@me"]
    results = textward.attack(bag_of_words({"good": 2}, -1), texts, [1, 1, 1, 0])
    textward.write_attacks(results, tmp_path / "log.csv")
    with (tmp_path / "log.csv").open(encoding="utf-8") as file:
        assert [row["original_text"][0] for row in csv.DictReader(file)] == ["'"] * 4
    for ours, back in zip(results, textward.read_attacks(tmp_path / "log.csv"), strict=True):
        chances = {name: pytest.approx(getattr(ours, name)) for name in ("label_probability", "original_probability")}
        outcome = ours.outcome.replace("unattackable", "failure")
        assert back == replace(ours, outcome=outcome, covered_words=None, **chances)


@given(st.text("ab -'.\n", max_size=20), st.text("ab -'.\n", max_size=20))
def test_edits_between_two_texts_rebuild_the_second(original, text):
    rebuilt = original
    for edit in reversed(edits_between(original, text)):
        rebuilt = rebuilt[: edit.start] + edit.new + rebuilt[edit.end :]
    assert rebuilt == text


@pytest.mark.parametrize("path", SAMPLES)
def test_real_logs_have_as_many_edits_as_marks(path):
    with path.open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    pairs = [(r, row) for r, row in zip(textward.read_attacks(path), rows, strict=True) if r.succeeded]
    same = sum(len(result.edits) == row["original_text"].count("[[") for result, row in pairs)
    assert same >= 0.98 * len(pairs) > 100
    assert not any("[[" in result.text for result, _ in pairs)
