import csv
import json
from pathlib import Path

import pytest

from textward.lexicons import wordnet
from textward.runs import augment

TEXT = "the good film has a dull story and a slow end"


def test_copies_keep_the_other_columns_and_the_threat(cli):
    Path("in.csv").write_text(f'id;Review;label\n007;"{TEXT}";=pos\n8;it is;neg\n', encoding="utf-16")
    job = ["augment", "input=in.csv", "attack=pwws", "attack.protect=[film]", "copies=3"]
    assert "3 copies of 2 rows to a.csv. 1 had no word" in cli(*job, "output=a.csv")
    with Path("a.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert [(row["id"], row["label"]) for row in rows] == [("007", "'=pos")] * 3
    for row in rows:
        swaps = [(old, new) for old, new in zip(TEXT.split(), row["Review"].split(), strict=True) if old != new]
        assert len(swaps) == 2
        assert all(old != "film" and new in wordnet().synonyms(old) for old, new in swaps)
    cli(*job, "output=b.csv")
    cli(*job, "output=c.csv", "seed=1")
    assert Path("a.csv").read_bytes() == Path("b.csv").read_bytes() != Path("c.csv").read_bytes()
    assert "already exists" in cli(*job, "output=a.csv", status=1)


def test_json_keeps_its_types_and_line_breaks(cli):
    row = {"text": "a good film\n\nand  a dull one", "stars": 4, "tags": {"by": [None]}}
    Path("in.jsonl").write_text(json.dumps(row))
    cli("augment", "input=in.jsonl", "output=out.jsonl", "attack=pwws", "attack.protect=[film,dull,one]")
    copy = json.loads(Path("out.jsonl").read_text())
    assert copy["text"].endswith(" film\n\nand  a dull one")
    assert copy["text"] != row["text"]
    assert copy | {"text": ""} == row | {"text": ""}


def test_a_stopped_run_resumes(cli, monkeypatch):
    Path("in.txt").write_text("\n".join(f"{TEXT} {number}" for number in range(600)))
    job = ["augment", "input=in.txt", "attack=typos"]
    cli(*job, "output=whole.csv")
    seen = []
    copies = augment.random_copies

    def stop_once(threat, text, *rest):
        seen.append(text)
        if len(seen) == 300:
            raise KeyboardInterrupt
        return copies(threat, text, *rest)

    monkeypatch.setattr(augment, "random_copies", stop_once)
    cli(*job, "output=a.csv", status=130)
    cli(*job, "output=a.csv")
    assert len(seen) == 300 + 600 - 256
    assert Path("a.csv").read_bytes() == Path("whole.csv").read_bytes()


@pytest.mark.parametrize("attack", ["padding", "charmer"])
def test_an_attack_with_no_list_of_edits_is_refused(cli, attack):
    Path("in.txt").write_text(TEXT)
    assert "cannot be listed" in cli("augment", "input=in.txt", "output=a.csv", f"attack={attack}", status=1)
