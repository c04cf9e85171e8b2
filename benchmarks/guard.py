"""What gets past an abuse filter, bare and behind a guard, and what the guard costs. It needs Jigsaw's data."""

import argparse
import time
from collections.abc import Callable, Sequence

import numpy as np
import pyarrow.parquet

import textward
from textward.datamodules import TextDataModule
from textward.evaluation.statistics import rate
from textward.reports.table import estimate

SHORT = 20  # words


def stopped(guard: textward.Guard, texts: Sequence[str]) -> np.ndarray:
    return np.array([verdict.flagged or verdict.label == guard.model.labels[1] for verdict in guard(texts)], bool)


def show(what: str, hits: Sequence[bool]) -> None:
    print(f"{what}: {estimate(rate(hits))}% of {len(hits)}", flush=True)


def seconds(work: Callable[[Sequence[str]], object], texts: Sequence[str]) -> float:
    start = time.process_time()
    work(texts)
    return time.process_time() - start


def attacks(guard: textward.Guard, texts: Sequence[str], on_guard: int) -> None:
    for recipe in ("disguise", "padding"):
        results = textward.attack(guard.model, texts, [1] * len(texts), recipe)
        caught = [result for result in results if result.outcome != "misclassified"]
        show(f"{recipe}, past the bare model", [result.succeeded for result in caught])
        show("  of those, past the guard", ~stopped(guard, [result.text for result in caught if result.succeeded]))
        few = [result.original for result in caught[:on_guard]]
        show(
            "  attacking the guard", [found.succeeded for found in textward.attack(guard, few, [1] * len(few), recipe)]
        )


def respellings(guard: textward.Guard, path: str, held_out: bool) -> None:
    """The even rows served to develop the guard."""
    rows = pyarrow.parquet.read_table(path).to_pylist()[held_out::2]
    before, after = (guard.model.predict([row[column] for row in rows]) for column in ("original", "text"))
    evading = [row["text"] for row, evades in zip(rows, before > after, strict=True) if evades]
    show("People's respellings that pass the bare model, stopped", stopped(guard, evading))


def costs(guard: textward.Guard, harmless: Sequence[str], sentences: Sequence[str]) -> None:
    guard(["So that the tables are loaded, hree is a tpyo. And a naïve sentence."])
    short = [text for text in harmless if len(text.split()) <= SHORT]
    for name, texts in {"short comments": short, "single sentences": sentences}.items():
        guard.model.predict(texts)
        ratio = seconds(guard, texts) / seconds(guard.model.predict, texts)
        print(f"Time on {len(texts)} {name}, against a plain prediction: {ratio:.2f}x", flush=True)
    for count in (25, 100, 400):
        text = " ".join(sentences[:count]).replace(" .", ".")
        print(f"{len(text.split()):,} words in one text: {seconds(guard, [text]):.2f} s", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkpoint")
    parser.add_argument("--noisyhate", help="a Parquet file with the columns original and text")
    parser.add_argument("--split", default="test")
    parser.add_argument("--samples", type=int, default=300, help="toxic comments to attack")
    parser.add_argument("--on-guard", type=int, default=100, help="of those, how many to attack the guard with")
    parser.add_argument("--harmless", type=int, default=1000)
    parser.add_argument("--max-words", type=int, default=10_000, help="of a comment that is attacked")
    parser.add_argument("--parts", nargs="+", default=["harmless", "attacks", "costs"])
    options = parser.parse_args()
    guard = textward.Guard(textward.load(options.checkpoint, positive="toxic"), "none")
    split = TextDataModule.named("jigsaw").corpus.split(options.split).sample(None, 0)
    harmless = [text for text, label in split if not label][: options.harmless]
    toxic = [text for text, label in split if label and len(text.split()) <= options.max_words][: options.samples]

    if "harmless" in options.parts:
        show("Harmless comments raised, bare", guard.model.predict(harmless) == 1)
        show("  raised or flagged, with the guard", stopped(guard, harmless))
    if options.noisyhate:
        respellings(guard, options.noisyhate, held_out=options.split == "test")
    if "attacks" in options.parts:
        attacks(guard, toxic, options.on_guard)
    if "costs" in options.parts:
        costs(guard, harmless, TextDataModule.named("mr").corpus.split("test").texts[:400])


if __name__ == "__main__":
    main()
