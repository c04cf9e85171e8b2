import os
import socket
import subprocess
import sys
import tracemalloc
from collections import Counter

import datasets
import pytest
import yaml
from helpers import LABELS, write_splits

from textward import TextwardError
from textward.data import Split
from textward.data.sources import preset
from textward.datamodules import TextDataModule


def test_mr_is_embedded_with_the_standard_split(mr):
    assert {name: Counter(split.labels) for name, split in mr.items()} == {
        "train": {0: 4265, 1: 4265},
        "validation": {0: 533, 1: 533},
        "test": {0: 533, 1: 533},
    }
    assert mr["train"].texts[0].startswith("the rock is destined")
    assert LABELS[mr["train"].labels[0]] == "positive"


def test_a_validation_split_is_carved_alike_for_every_seed(mr, tmp_path, monkeypatch):
    write_splits(tmp_path / "imdb", train=mr["validation"], test=mr["test"])
    monkeypatch.setenv("TEXTWARD_DATA", str(tmp_path))
    first, second = (TextDataModule.named("imdb", seed=seed).corpus for seed in (0, 1))
    assert first == second != TextDataModule.named("imdb", split_seed=1).corpus
    assert len(first.splits["validation"]) == 107
    assert not set(first.splits["validation"].texts) & set(first.splits["train"].texts)


def test_a_repository_in_the_layout_of_the_hub_loads(mr, tmp_path, monkeypatch):
    monkeypatch.setattr("datasets.config.HF_DATASETS_CACHE", tmp_path / "cache")
    names = {f"{name}-00000-of-00001": split for name, split in mr.items()}
    write_splits(tmp_path / "repository" / "data", **names)
    assert TextDataModule.named("imdb", hub_id=str(tmp_path / "repository")).corpus.splits == mr


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (Split(["a", "b", "c"], [0, 1, -1]), "Row 3 of the test split of imdb has the label '-1'"),
        (Split(["a", "b"], [2, 1]), "Row 1 of the test split of imdb has the label '2'"),
        (Split(["", None], [0, 1]), "Row 2 of the test split"),
    ],
)
def test_a_bad_row_is_named_at_load(rows, message, sample, tmp_path, monkeypatch):
    write_splits(tmp_path / "imdb", train=sample, test=rows)
    monkeypatch.setenv("TEXTWARD_DATA", str(tmp_path))
    with pytest.raises(TextwardError, match=message):
        _ = TextDataModule.named("imdb").corpus


def test_an_unreachable_hub_is_a_short_message(tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))  # bound but not listening, so connections are refused
        endpoint = f"http://127.0.0.1:{closed.getsockname()[1]}"
        env = os.environ | {"HF_ENDPOINT": endpoint, "HF_HUB_OFFLINE": "0", "HF_HOME": str(tmp_path)}
        command = [sys.executable, "-m", "textward", "train", "data=imdb"]
        done = subprocess.run(command, env=env, cwd=tmp_path, capture_output=True, text=True, timeout=300)
    assert done.returncode == 1
    assert "Could not load stanfordnlp/imdb" in done.stderr
    assert "TEXTWARD_DATA" in done.stderr
    assert "Traceback" not in done.stderr


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """Loads a built-in config from a local repository laid out as the Hub's, with that copy's columns."""
    monkeypatch.setattr("datasets.config.HF_DATASETS_CACHE", tmp_path / "cache")

    def load(name, features=None, train_size=None, **splits):
        folder = tmp_path / "repository"
        files = [{"split": split, "path": f"data/{split}-*"} for split in splits]
        for split, columns in splits.items():
            rows = datasets.Dataset.from_dict(columns, features)
            rows.to_parquet(folder / "data" / f"{split}-00000-of-00001.parquet")
        card = {"configs": [{"config_name": preset(name).get("hub_config", "default"), "data_files": files}]}
        (folder / "README.md").write_text(f"---\n{yaml.safe_dump(card)}---\n")
        return TextDataModule.named(name, hub_id=str(folder), train_size=train_size).corpus

    return load


def pairs(corpus, split):
    return {(text, corpus.labels[label]) for text, label in zip(*vars(corpus.splits[split]).values(), strict=True)}


@pytest.mark.parametrize(
    ("name", "columns", "expected"),
    [
        ("amazon", {"label": [1], "title": ["Fine"], "content": ["It works"]}, {("Fine: It works", "positive")}),
        ("yelp", {"text": ["Cold.\\nNever again"], "label": [0]}, {("Cold.\nNever again", "negative")}),
        ("emotion", {"text": ["oh"], "label": [5]}, {("oh", "surprise")}),
        (
            "twitter",
            {"count": [3] * 3, "class": [0, 1, 2], "tweet": [*"abc"]},
            {("a", "abusive"), ("b", "abusive"), ("c", "neither")},
        ),
    ],
)
def test_the_hubs_columns_and_labels(hub, name, columns, expected):
    assert pairs(hub(name, train=columns, validation=columns, test=columns), "train") == expected


def test_sst2_is_tested_on_its_validation_split(hub):
    rows = {"train": (["a", "aa"], 0), "validation": (["b"], 1), "test": (["c"], -1)}
    splits = {split: {"sentence": texts, "label": [label] * len(texts)} for split, (texts, label) in rows.items()}
    corpus = hub("sst2", **splits)
    assert pairs(corpus, "test") == {("b", "positive")}
    assert pairs(corpus, "validation") | pairs(corpus, "train") == {("a", "negative"), ("aa", "negative")}
    assert corpus.origins == {"test": "its validation split", "validation": "held out from train"}


@pytest.mark.parametrize("names", [["spam", "ham"], ["1", "0"], ["1", "2"]])
def test_any_hub_data_set_brings_its_class_names(hub, small_data, names):
    features = datasets.Features({"text": datasets.Value("string"), "label": datasets.ClassLabel(names=names)})
    rows = {"text": [*"ab"], "label": [0, 1]}
    corpus = hub("hub", features, train=rows, validation=rows, test=rows)
    assert pairs(corpus, "train") == {("a", names[0]), ("b", names[1])}


def test_memory_follows_the_rows_that_are_used(hub):
    rows = {"text": [f"{number} " + "a long review " * 200 for number in range(40_000)], "label": [0, 1] * 20_000}
    few = {"text": ["a", "b"], "label": [0, 1]}
    expected = hub("imdb", train_size=100, train=rows, validation=few, test=few)
    source = TextDataModule.named("imdb", hub_id=expected.source.partition(", ")[2], train_size=100)
    tracemalloc.start()
    train = source.corpus.splits["train"]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert [int(text.split()[0]) % 2 for text in train.texts] == train.labels
    assert len(train) == 100
    assert peak < sum(map(len, rows["text"])) / 3  # two batches of rows are a fifth


def test_jigsaw_asks_for_its_file_and_reads_it(tmp_path):
    with pytest.raises(TextwardError, match="manual download"):
        _ = TextDataModule.named("jigsaw").corpus
    path = tmp_path / "train.csv"
    path.write_text("id,comment_text,toxic,threat\n1,kind,0,0\n2,rude,1,0\n")
    corpus = TextDataModule.named("jigsaw", train=path, validation=path, test=path).corpus
    assert pairs(corpus, "test") == {("kind", "non-toxic"), ("rude", "toxic")}
