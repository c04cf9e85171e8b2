import json
import re
from html.parser import HTMLParser
from pathlib import Path

import pytest

from textward.attacks import Outcome
from textward.data.spreadsheets import csv_text
from textward.evaluation.examples import ExplainedResult
from textward.reports.page import pieces
from textward.reports.plots import Plot
from textward.reports.table import Table
from textward.studies import formats
from textward.studies.observations import Findings, Measure, Observation
from textward.studies.summaries import Correlations
from textward.text import Edit


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(Path(path).read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)

    def handle_data(self, data):
        self.text += data


def test_several_runs_compare_in_one_report(cli, checkpoint_path, small_data):
    job = ["evaluate", f"checkpoint={checkpoint_path}", "attack=guided", "samples=60"]
    cli(*job, "output_dir=all/<script>a")
    cli(*job, "paired=true", "output_dir=all/b")
    cli(*job, "seed=1", "output_dir=c")
    record = json.loads(Path("all/b/results.json").read_text())
    text = Page("all/b/report.html").text
    order = [f"right on {record['clean_accuracy']:.1%}", "against the edit budget", "Against guided", "Examples"]
    assert [text.index(part) for part in order] == sorted(text.index(part) for part in order)
    assert all(example["text"] in text and example["original"] in text for example in record["examples"]["guided"])

    cli("report", "all", "output=same.html")
    page = Page("same.html")
    assert "script" not in page.tags
    assert "<script>a" in page.text
    assert "p = 1.000" in page.text
    assert "with care" not in page.text
    assert not re.search(r"https?:|src=", Path("same.html").read_text(encoding="utf-8"))
    assert "with care" in cli("report", "all/b", "c/results.json")
    assert "already exists" in cli("report", "all", "output=same.html", status=1)
    assert "no finished run" in cli("report", "nowhere", status=1)


def test_changed_words_and_importance_are_marked_where_they_stand():
    edits = (Edit(1, 2, 6, "good", "so so"), Edit(2, 7, 11, "film", "pic"))
    importance = {"text": [(0, 1, 0.1), (2, 4, 0), (5, 7, 0), (8, 11, -0.4)]}
    texts = ("a good film!", "a so so pic!")
    example = ExplainedResult(0, Outcome.SUCCESS, *texts, edits, 1, 0, 0.4, 3, 9, importance=importance)
    marked = list(pieces(example, "text"))
    assert "".join(piece.text for piece in marked if piece.changed) == "so sopic"
    assert {piece.text: piece.shade for piece in marked if piece.shade} == {"a": 0.25, "pic": 1}
    assert [piece.text for piece in pieces(example, "original") if piece.changed] == ["good", "film"]


@pytest.mark.parametrize("values", [[0.5], [0, 0], [0.938, 0.973], [3, 1800]])
def test_axes_span_the_points(values):
    ticks = Plot("", "", "", {"a": list(enumerate(values))}, from_zero=False).y_ticks
    assert 2 <= len(ticks) <= 7
    assert ticks[0] <= min(values)
    assert max(values) <= ticks[-1]


def test_text_stays_text_in_every_format():
    table = Table("50% of a_b", {"Run": ["a|b <i> $x$", "[c] \\input{d}"], "Score": ["1 ± 2", "-"]})
    assert r"| a\|b \<i\> \$x\$ | 1 ± 2 |" in formats.markdown(table)
    assert r"{[}c] \textbackslash{}input\{d\} & - \\" in formats.latex(table)
    assert r"50\% of a\_b" in formats.latex(table)
    assert csv_text([{"a": "=1+1", "b": -0.5, "c": "-", "d": "-1+2"}]).split() == ["a,b,c,d", "'=1+1,-0.5,-,'-1+2"]


def test_correlations_are_taken_within_each_seed():
    # By hand, 1 - 6 * sum(d^2) / 60 gives 1, 0.8 and 0.6. Student's t for three seeds is 4.303.
    series = {"0": [1, 2, 3, 4], "1": [11, 13, 12, 14], "2": [22, 21, 24, 23]}
    seen = [Observation({"seed": seed, "n": str(n)}, {"y": y}) for seed in series for n, y in enumerate(series[seed])]
    exhibit = Correlations(kind="correlations", title="", along="n", pairs=[("n", "y")])
    [row] = exhibit.draw(Findings(seen, [], {"y": Measure(path="y", label="Y")}, {})).rows
    assert list(row.values()) == pytest.approx([0.8, 0.8 - 4.303 * 0.2 / 3**0.5, 1, 3], abs=1e-3)
