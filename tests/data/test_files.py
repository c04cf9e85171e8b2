import csv
import io
import json

import openpyxl
import pyarrow
import pytest
from pyarrow import parquet

from textward import TextwardError
from textward.data import Split
from textward.data.sources import DataSource

TEXTS = ['Naïve, but "fun"; it’s €5', "NA", "null", "two\nlines", "42", "=1+1\tor so"]
NAMES = ["very good", "bad", "bad", "very good", "bad", "very good"]
ROWS = [["text", "label"], *map(list, zip(TEXTS, NAMES, strict=True))]
EXPECTED = (("bad", "very good"), Split(TEXTS, [1, 0, 0, 1, 0, 1]))


def delimited(rows=ROWS, delimiter=",", line_end="\n", **dialect):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator="\n", **dialect).writerows(rows)
    return text.getvalue().replace("\n", line_end)


@pytest.fixture
def read(tmp_path):
    def read(content, name="data.csv", **settings):
        if content is not None:
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        corpus = DataSource(test=tmp_path / name, **settings).corpus
        return corpus.labels, corpus.splits["test"]

    return read


SAVED = {
    "clean": delimited(),
    "semicolons": delimited(delimiter=";"),
    "tabs": delimited(delimiter="\t"),
    "all quoted": delimited(delimiter=";", quoting=csv.QUOTE_ALL),
    "bom": delimited().encode("utf-8-sig"),
    "utf-16": delimited(delimiter="\t", line_end="\r\n").encode("utf-16"),
    "windows-1252": delimited().encode("cp1252"),
    "crlf": delimited(line_end="\r\n"),
    "cr": delimited(line_end="\r"),
    "title": 'sep=;\nText and label, "March\n;;\n\n' + delimited(delimiter=";"),
    "blank rows": delimited([*ROWS[:3], [], ["", " "], *ROWS[3:], []]),
    "case and spaces": delimited([[" TEXT", "Label "], [TEXTS[0], " Very  GOOD"], *ROWS[2:]]),
    "other columns": delimited([["", "Sentiment", "Review", ""], *([1, name, text, ""] for text, name in ROWS[1:])]),
    "header again": delimited([*ROWS[:3], ROWS[0], *ROWS[3:]]),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_file_as_people_save_it_equals_the_clean_one(read, form):
    assert read(SAVED[form]) == EXPECTED


def test_json_lines_parquet_and_xlsx(read, tmp_path):
    lines = "".join(json.dumps({"Label": name, "text": text}) + "\r\n\r\n" for text, name in ROWS[1:])
    assert read(lines.encode("utf-8-sig"), "data.jsonl") == EXPECTED
    parquet.write_table(pyarrow.table({"text": TEXTS, "label": NAMES}), tmp_path / "data.parquet")
    assert read(None, "data.parquet") == EXPECTED
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet("reviews")
    for row in [["A title"], [], *ROWS]:
        sheet.append(row)
    sheet["A8"], sheet["A9"].data_type = 42, "s"
    book.save(tmp_path / "data.xlsx")
    assert read(None, "data.xlsx") == EXPECTED
    book.copy_worksheet(sheet)
    book.save(tmp_path / "data.xlsx")
    with pytest.raises(TextwardError, match=r"data\.sheet"):
        read(None, "data.xlsx")
    assert read(None, "data.xlsx", sheet="reviews") == EXPECTED


@pytest.mark.parametrize("texts", [['"Odd" film', "fine"], ['"Odd film', 'fine"'], ['"Odd film', "fine"]])
def test_a_tsv_that_quotes_nothing_loses_no_row(read, texts):
    assert read(f"text\tlabel\n{texts[0]}\t0\n{texts[1]}\t1\n", "data.tsv")[1].texts == texts


@pytest.mark.parametrize(
    "text", ["Это хороший фильм", "很好的电影 😀😀", "¯\\_(ツ)_/¯ ★★☆ ½ §§ ÀÉÎ ░▒▓ \x1b", "x" * 200_000], ids=len
)
def test_any_utf8_text_is_kept(read, text):
    assert read(f"text,label\n{text},1\n")[1].texts == [text]


def test_another_encoding_can_be_named(read):
    content = "text,label\nЭто очень хороший фильм,1\nЭто плохой фильм,0\n".encode("cp1251")
    with pytest.raises(TextwardError, match=r"data\.encoding"):
        read(content)
    assert read(content, encoding="cp1251")[1].texts[1] == "Это плохой фильм"


def test_number_labels_sort_as_numbers_or_index_given_names(read):
    assert read("text,label\na,1.00e+01\nb,2.0\nc,2\n") == (("2", "10"), Split(["a", "b", "c"], [1, 0, 0]))
    assert read("text,label\na,1\nb,No\n", labels=["no", "yes"])[1].labels == [1, 0]
    assert read("text,label\na,1\nb,-1\n", labels=["-1", "1"])[1].labels == [1, 0]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('text,label\n"a\nb",1\nc,\n', "Line 4 .* no label"),
        ("text,label\na,1\n,0\n", "Line 3 .* no text"),
        ("label,text\n1,a, and b\n", "Line 2 .* more cells"),
        ('text,label\na,1\n"b,0\nc,1\n', "Line 3 .* quote"),
        ("text,label\na,1\nb,-1\n", "Line 3 .* '-1'"),
        ("text,label\na,1\nb,0\nc,NA\n", "Line 4 .* whole numbers"),
        ("a good film,1\n", "no text column"),
        ("text,text,label\na,b,1\n", "more than one text column"),
        ("premise,hypothesis,label\na,b,1\n", "sentence pairs"),
        ("text,label\n", "no rows"),
        ("", "empty"),
    ],
)
def test_what_cannot_be_read_is_named(read, content, message):
    with pytest.raises(TextwardError, match=message):
        read(content)


def test_train_decides_the_classes_and_overlap_is_counted(tmp_path):
    train, test = tmp_path / "train.csv", tmp_path / "test.csv"
    train.write_text("text,label\n" + "".join(f"text {n},{'ab'[n % 2]}\n" for n in range(100)))
    alone = DataSource(train=train, train_size=20).corpus
    assert {name: len(split) for name, split in alone.splits.items()} == {"train": 20, "validation": 9, "test": 10}
    assert sum(alone.splits["train"].labels) == 10 and alone.overlap() == 0
    test.write_text("text,label\ntext 0,B\nother,b\n")
    both = DataSource(train=train, validation=test, test=test).corpus
    assert both.splits["test"].labels == [1, 1] and both.overlap() == 1
    test.write_text("text,label\nother,c\n")
    with pytest.raises(TextwardError, match=r"Line 2 of .*test\.csv has the label 'c'"):
        _ = DataSource(train=train, test=test).corpus
    train.write_text(train.read_text() + "Total,100\n")
    with pytest.raises(TextwardError, match=r"Line 102 .* no other row"):
        _ = DataSource(train=train).corpus
