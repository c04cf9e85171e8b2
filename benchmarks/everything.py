"""Times every feature through the command line and Python, on short texts (emotion) and long ones (yelp).

Attacks stand beside TextAttack's if it is installed, and the rest beside plain_pytorch.py. A command's time includes
starting Python, reading the data and writing the report. The groups `targets` and `scale` use IMDB and AG News.
"""

import argparse
import csv
import os
import subprocess
import sys
import tempfile
from contextlib import chdir, suppress
from dataclasses import dataclass
from functools import cached_property
from importlib.util import find_spec
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import plain_pytorch
import torch
from lightning import Trainer
from timing import HEADER, clocked, command, row, seconds

import textward
from textward.attacks import Attack
from textward.commands.memory import keep_freed_memory
from textward.data import Split
from textward.datamodules import TextDataModule
from textward.datamodules.batches import Batches
from textward.defenses import Defense
from textward.defenses.online import Online
from textward.detectors import Detector
from textward.evaluation.robustness import correct
from textward.lexicons import tagging
from textward.lightning_modules import RecurrentModule
from textward.models import neural
from textward.runs.distributed import quiet
from textward.runs.training import trainer_settings
from textward.text import Document

HERE = Path(__file__).absolute().parent
TINY = "google/bert_uncased_L-2_H-128_A-2"
BARE = ("evaluate=false", "callbacks=none", "trainer.max_epochs=1")


def write_csv(path: str, split: Split, rows: int) -> str:
    with Path(path).open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(
            [("text", "label"), *islice(cycle(zip(split.texts, split.labels, strict=True)), rows)]
        )
    return path


def read_csv(path: str) -> list[dict[str, str]]:
    with Path(path).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def in_python(*arguments: str) -> float:
    with quiet():
        return seconds(textward.run, arguments)


@dataclass
class Size:
    data: str
    rows: int = 0  # to train on
    attacked: int = 0
    scored: int = 0
    patience: float = 0  # seconds that TextAttack gets for a recipe

    @cached_property
    def splits(self) -> dict[str, Split]:
        return TextDataModule.named(self.data).corpus.splits

    def trained(self, kind: str = "bilstm") -> str:
        """The folder of such a model, which is trained at the first call."""
        if not Path(folder := f"{self.data}-{kind}").exists():
            rows = f"data.train_size={3000 if kind == 'bilstm' else 300}"
            options = [f"model={kind}", rows, "trainer.max_epochs=2", f"output_dir={folder}"]
            in_python("train", f"data={self.data}", *BARE, *options)
        return folder

    @cached_property
    def model(self) -> Any:
        return textward.load(self.trained())

    @property
    def checkpoint(self) -> str:
        return f"checkpoint={self.trained()}"


def attacks(size: Size) -> None:
    sample, model = size.splits["test"].sample(100, 0), size.model
    sample = sample.take(correct(model, sample).nonzero()[0][: size.attacked])
    for name, recipe in Attack.built_in().items():
        if recipe.run_alone is not Attack.run_alone or name == "cascade":
            continue
        settings: dict[str, Any] = {} if name == "standard" else {"max_rate": None}
        texts, theirs = sample, None
        if find_spec("textattack") and name not in ("checklist", "random"):
            from textattack_peer import run_textattack, wrap

            peer = Attack.choose_one("pwws" if name in ("guided", "standard") else name, **settings).make()
            with quiet():
                outcomes, _, spent = run_textattack(peer, wrap(model, ""), sample, size.patience)
            texts, theirs = (sample.take(outcomes), spent) if outcomes else (sample.take([0]), None)
        textward.attack(model, ["a good film to warm up with"] * 2, [0, 1], name, **settings)
        tagging._tag.cache_clear()
        python = seconds(textward.attack, model, texts.texts, texts.labels, name, **settings)
        data = [
            "data=file",
            f"data.test={write_csv('attacked.csv', texts, len(texts))}",
            f"data.labels=[{','.join(model.labels)}]",
        ]
        run = command(
            "attack", size.checkpoint, *data, f"attack={name}", *(f"attack.{k}={v}" for k, v in settings.items())
        )
        row(f"attack `{name}`", f"{len(texts)} of {size.data}", run, python, "TextAttack" * bool(theirs), theirs)


def detectors(size: Size) -> None:
    """The command is `predict`. The baseline is TextDefense written plainly."""
    sample, train = size.splits["test"].sample(size.scored, 0), size.splits["train"].sample(size.rows, 0)
    plain = plain_pytorch.Packed(train)
    plain_pytorch.delete_each_word(plain.predict, train.texts[:2])
    theirs = seconds(plain_pytorch.delete_each_word, plain.predict, sample.texts)
    small = {"disp": {"base": TINY, "samples": 32}, "textshield": {"samples": 16}}
    for name in Detector.built_in():
        detector = textward.detector(name, size.model, **small.get(name, {}))
        detector.fit(size.splits["validation"].texts[:10], None, train.texts, train.labels)
        python = seconds(detector.score, sample.texts)
        textward.Guard(size.model, detector).save(stored := f"{size.data}-{name}.ckpt")
        size.model.extras.pop("detectors")
        run = command(
            "predict",
            f"checkpoint={stored}",
            f"input={write_csv('in.csv', sample, len(sample))}",
            f"output={stored}.csv",
        )
        row(f"detector `{name}`", f"{len(sample)} of {size.data}", run, python, "deleting each word", theirs)


def training(size: Size) -> None:
    """One epoch, with a little validation. For a2t, which starts with a clean one, two. Victims are given."""
    train = size.splits["train"].sample(size.rows, 0)
    data = [
        f"data.train={write_csv('train.csv', train, size.rows)}",
        "data=file",
        "data.validation_share=0.02",
        "data.test_share=0.02",
    ]
    baselines = {
        "lstm": ("packed LSTM", seconds(plain_pytorch.packed_epoch, train, False)),
        "bilstm": ("packed BiLSTM", seconds(plain_pytorch.packed_epoch, train)),
        "bert_tiny": ("`transformers` loop", seconds(plain_pytorch.transformer_epoch, TINY, train)),
    }
    jobs = {f"model `{name}`": ([f"model={name}"], baseline) for name, baseline in baselines.items()}
    for name, defense in Defense.built_in().items():
        if name != "none":
            own = ["defense.attack=guided"] * hasattr(defense, "attack") + ["trainer.max_epochs=2"] * (name == "a2t")
            own += [f"defense.victim={size.trained()}"] * (name in ("at", "rat"))
            jobs[f"defense `{name}`"] = ([f"defense={name}", *own], baselines["bilstm"])
    for feature, (options, baseline) in jobs.items():
        first, second = (
            ["train", *data, *BARE, *options, f"output_dir={f}/run", f"cache_dir={f}"]
            for f in (tempfile.mkdtemp(dir="."), tempfile.mkdtemp(dir="."))
        )
        row(feature, f"{size.rows:,} of {size.data}", command(*first), in_python(*second), *baseline)


def files(size: Size) -> None:
    test = size.splits["test"]
    rows = min(size.rows * 2, len(test))  # no text twice, since we would score it once
    path, given = write_csv("many.csv", test, rows), f"{rows:,} of {size.data}"
    python = seconds(lambda: TextDataModule(test=Path(path)).corpus)
    row("reading a CSV", given, None, python, "`csv`, with no checks", seconds(read_csv, path))
    texts = [line["text"] for line in read_csv(path)]
    baselines = {
        "lstm": ("packed LSTM", plain_pytorch.Packed(test, False).predict),
        "bilstm": ("packed BiLSTM", plain_pytorch.Packed(test).predict),
        "bert_tiny": ("`transformers` loop", plain_pytorch.transformer_predictor(TINY)),
    }
    for kind, (baseline, predict) in baselines.items():
        folder = size.trained(kind)
        run = command("predict", f"checkpoint={folder}", "detector=none", f"input={path}", f"output={folder}.csv")
        python = seconds(textward.load(folder).predict_proba, texts)
        row(f"prediction by `{kind}`", given, run, python, baseline, seconds(predict, texts))


def _epoch(data: TextDataModule, module: RecurrentModule) -> float:
    settings = trainer_settings({"accelerator": "cpu", "precision": "auto"}, RecurrentModule)
    with quiet():
        return seconds(Trainer(max_epochs=1, limit_val_batches=0, **settings, **plain_pytorch.QUIET).fit, module, data)


def targets() -> None:
    row("`--help`", "", command("--help"))
    importing = [sys.executable, "-c", "import textattack_peer"]
    theirs = find_spec("textattack") and seconds(subprocess.run, importing, cwd=HERE, check=True, capture_output=True)
    for verb in ("attack", "train"):
        row(f"`{verb} --help`", "", command(verb, "--help"), None, "importing TextAttack" * bool(theirs), theirs)
    size = Size("imdb", 3000)
    data = TextDataModule.named("imdb", train_size=size.rows)
    train, given = data.corpus.splits["train"], f"{size.rows:,} of imdb"
    with quiet():
        theirs = seconds(plain_pytorch.packed_epoch, train)
    row("plain epoch", given, None, plain := _epoch(data, RecurrentModule()), "packed BiLSTM", theirs)
    module = RecurrentModule(**Online.model_defaults)
    module.defense = Online()
    print(f"| an `online` epoch, with its set-up: {_epoch(data, module) / plain:.2f} plain ones | {given} |")
    data = TextDataModule.named("imdb", perturbation=Defense.choose_one("rat").make().perturbation())
    with clocked(Batches, "__getitem__") as spent:
        epoch = _epoch(data, RecurrentModule())
    print(f"| RAT's perturbation, with encoding and padding: {sum(spent) / epoch:.1%} of an epoch | all of imdb |")
    for name, count in (("pwws", 12), ("guided", 300)):
        sample, model = size.splits["test"].sample(count, 1), size.model
        with clocked(neural, "run_padded") as spent:
            whole = seconds(textward.attack, model, sample.texts, sample.labels, name)
        print(f"| `{name}`: {sum(spent) / whole:.0%} of its time is in the model | {count} of imdb |", flush=True)


def scale() -> None:
    """The usual size, and ten times that."""
    size = Size("ag_news")
    train, small = size.splits["train"], ["model.hidden_size=16", "model.embedding_size=16", "model.layers=1"]
    for rows in (25_000, 250_000):
        path = write_csv(f"{rows}.csv", train, rows)
        row(
            "training a small BiLSTM",
            f"{rows:,} rows",
            command("train", "data=file", f"data.train={path}", *small, *BARE, f"output_dir=r{rows}"),
        )
    for rows in (100_000, 1_000_000):
        path = write_csv(f"{rows}.csv", train, rows)
        row(
            "predicting with it",
            f"{rows:,} rows",
            command("predict", "checkpoint=r25000", "detector=none", f"input={path}", f"output=out{rows}.csv"),
        )
    reviews = Size("imdb")
    sample = reviews.splits["test"].sample(60, 0)
    negative = Document(" ".join(text for text, label in zip(sample.texts, sample.labels, strict=True) if not label))
    for words in (300, 3000):
        path = write_csv("long.csv", Split([negative.excerpt((), 0, words)], [0]), 1)
        for name in ("guided", "pwws"):
            run = command(
                "attack",
                reviews.checkpoint,
                "data=file",
                f"data.test={path}",
                "data.labels=[negative,positive]",
                f"attack={name}",
            )
            python = seconds(textward.attack, reviews.model, [negative.excerpt((), 0, words)], [0], name)
            row(f"attack `{name}`", f"{words:,} words", run, python)


def main() -> None:
    by_size, whole = (attacks, detectors, training, files), (targets, scale)
    names = [group.__name__ for group in (*by_size, *whole)]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--groups", nargs="+", choices=names, default=names)
    chosen = parser.parse_args().groups
    keep_freed_memory()
    for name in ("TEXTWARD_DATA", "NLTK_DATA"):
        with suppress(KeyError):
            os.environ[name] = str(Path(os.environ[name]).absolute())
    print(f"Threads: {torch.get_num_threads()}\n\n{HEADER}", flush=True)
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        for size in (Size("emotion", 1000, 20, 100, 6), Size("yelp", 2000, 20, 50, 15)):
            for group in by_size:
                if group.__name__ in chosen:
                    group(size)
        for alone in whole:
            if alone.__name__ in chosen:
                alone()


if __name__ == "__main__":
    main()
