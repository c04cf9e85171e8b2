import csv
import gzip
import io
import json

import openpyxl
import pandas
import pyarrow
import pytest
from hypothesis import given
from hypothesis import strategies as st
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


@pytest.mark.parametrize("odd", ["cliché", "a\x85b \x96 c", "Ã© as typed", "½ ´ ¨"])
@pytest.mark.parametrize("row", [0, 1500, 2999])
def test_valid_utf8_is_utf8_however_little_of_it_there_is(read, odd, row, capsys):
    texts = [f"a plain review, number {number}" for number in range(3000)]
    texts[row] = odd
    assert read(delimited([["text", "label"], *([text, 1] for text in texts)]))[1].texts == texts
    assert not capsys.readouterr().err


@given(st.lists(st.text(st.characters(codec="utf-8", exclude_characters="\0\r")), min_size=1, max_size=5))
def test_what_pandas_writes_comes_back_exactly(tmp_path_factory, middles):
    texts, path = [f"a{middle}z" for middle in middles], tmp_path_factory.getbasetemp() / "pandas.csv"
    pandas.DataFrame({"text": texts, "label": 1}).to_csv(path)
    assert DataSource(test=path).corpus.splits["test"].texts == texts


def test_another_encoding_can_be_named(read, capsys):
    content = "text,label\nЭто очень хороший фильм,1\nЭто плохой фильм,0\n".encode("cp1251")
    read(content)
    assert "read as Windows-1252" in capsys.readouterr().err
    assert read(content, encoding="cp1251")[1].texts[1] == "Это плохой фильм"
    with pytest.raises(TextwardError, match=r"data\.encoding"):
        read("text,label\nこの映画は、良い。,1\n".encode("shift_jis"))


def test_a_json_array_gzip_fasttext_and_class_folders(read, tmp_path):
    assert read(json.dumps([{"text": text, "label": name} for text, name in ROWS[1:]], indent=1), "a.json") == EXPECTED
    assert read(gzip.compress(SAVED["utf-16"]), "data.csv.gz") == EXPECTED
    with pytest.raises(TextwardError, match="damaged"):
        read(gzip.compress(SAVED["bom"])[:-12], "data.csv.gz")
    expected = (("bad", "good"), Split(["slow, and long", "warm"], [0, 1]))
    assert read("__label__bad slow, and long\r\n\r\n__label__good warm\r\n", "data.txt") == expected
    for name, text in (("bad/1.txt", "slow, and long\n"), ("good/2.txt", "warm"), ("good/.DS_Store", "\0")):
        (tmp_path / "reviews" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "reviews" / name).write_text(text)
    assert read(None, "reviews") == expected


def test_cells_in_unnamed_columns_are_counted(read, capsys):
    assert read("label,text,,\n0,see you,,\n1,win now, said who,\n")[1].texts == ["see you", "win now"]
    assert "were not read: 1." in capsys.readouterr().err


def test_columns_by_position(read):
    content = "1,Rates rise,Banks follow\n0,Cup final,A late goal\n"
    with pytest.raises(TextwardError, match=r"data\.label_column=0 'data\.text_column=\[1,2\]'"):
        read(content)
    expected = Split(["Rates rise: Banks follow", "Cup final: A late goal"], [1, 0])
    for header in ("", "Class,Title,Body\n", "0,1,2\n"):
        assert read(header + content, label_column="0", text_column=["1", "2"])[1] == expected


def test_a_row_shaped_like_the_table_is_never_a_title(read):
    with pytest.raises(TextwardError, match="no text column: it begins 'words', 'kind'"):
        read("words,kind\nfine,1\ntext,label\ndull,0\n")


def test_scores_for_labels_need_a_cutoff(read):
    content = "text,label\na,0\nb,0.25\nc,0.5\nd,1.0\n"
    with pytest.raises(TextwardError, match=r"Line 3 .*data\.label_cutoff=0\.5"):
        read(content)
    assert read(content, label_cutoff=0.5)[1].labels == [0, 0, 1, 1]
    assert read(content, label_cutoff=0.2, labels=["kind", "rude"]) == (
        ("kind", "rude"),
        Split([*"abcd"], [0, 1, 1, 1]),
    )


def test_labels_counted_from_one_get_advice_that_is_right(read):
    content, classes = "text,label\na,1\nb,2\nc,3\n", ["low", "fair", "high"]
    with pytest.raises(TextwardError, match=r"data\.label_values=\{1:low,2:fair,3:high\}"):
        read(content, labels=classes)
    assert read(content, labels=classes, label_values={"1": "low", "2": "fair", "3": "high"})[1].labels == [0, 1, 2]


def test_numbers_meet_names_only_when_the_user_says_how(tmp_path):
    files = {"train": tmp_path / "train.csv", "test": tmp_path / "test.csv"}
    files["train"].write_text("text,label\n" + "".join(f"text {n},{['spam', 'ham'][n % 2]}\n" for n in range(20)))
    files["test"].write_text("text,label\nwin now,0\nsee you,1\n")
    with pytest.raises(TextwardError, match="Say which number is which class"):
        _ = DataSource(**files).corpus
    corpus = DataSource(**files, labels=["spam", "ham"]).corpus
    assert [corpus.labels[label] for label in corpus.splits["test"].labels] == ["spam", "ham"]


def test_equal_texts_fall_in_one_split(tmp_path):
    rows = [f"{start} {n},{n % 2}\n" for start in ("text", "Text", " text") for n in range(100)]
    (tmp_path / "train.csv").write_text("text,label\n" + "".join(rows))
    splits = DataSource(train=tmp_path / "train.csv").corpus.splits.values()
    assert [len(split) for split in splits] == [243, 27, 30]
    assert sum(len({text.lower() for text in split.texts}) for split in splits) == 100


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
    assert sum(alone.splits["train"].labels) == 10
    assert alone.overlap() == 0
    test.write_text("text,label\ntext 0,B\nother,b\n")
    both = DataSource(train=train, validation=test, test=test).corpus
    assert both.splits["test"].labels == [1, 1]
    assert both.overlap() == 1
    test.write_text("text,label\nother,c\n")
    with pytest.raises(TextwardError, match=r"Line 2 of .*test\.csv has the label 'c'"):
        _ = DataSource(train=train, test=test).corpus
    train.write_text(train.read_text() + "Total,100\n")
    with pytest.raises(TextwardError, match=r"Line 102 .* no other row"):
        _ = DataSource(train=train).corpus
