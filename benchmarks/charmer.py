"""Charmer's success, and the characters that it changes."""

import argparse
import time

import numpy as np
from nltk import edit_distance

import textward
from textward.datamodules import TextDataModule


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkpoint")
    parser.add_argument("--data", default="sst2")
    parser.add_argument("--samples", type=int, default=100)
    options = parser.parse_args()
    model = textward.load(options.checkpoint)
    sample = TextDataModule.named(options.data).corpus.split("test").sample(options.samples, 0)

    start = time.perf_counter()
    results = textward.attack(model, sample.texts, sample.labels, "charmer")
    seconds = time.perf_counter() - start
    attacked = [result for result in results if result.outcome != "misclassified"]
    edits = [edit_distance(result.original, result.text) for result in attacked if result.succeeded]
    queries = np.mean([result.queries for result in attacked])
    print(f"{len(edits)} of {len(attacked)} broken, by {np.mean(edits):.2f} edits and {queries:.0f} queries each")
    print(f"{seconds / len(attacked):.1f} s a text")


if __name__ == "__main__":
    main()
