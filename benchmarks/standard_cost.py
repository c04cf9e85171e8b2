"""Times `standard` beside `pwws` alone, on the same model and texts, in one run."""

import argparse
import time

import numpy as np

import textward
from textward.datamodules import TextDataModule


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkpoint")
    parser.add_argument("--data", default="imdb")
    parser.add_argument("--samples", type=int, default=200)
    options = parser.parse_args()
    model = textward.load(options.checkpoint)
    split = TextDataModule.named(options.data).corpus.split("test").sample(options.samples, 0)
    seconds = {}
    for recipe in ("pwws", "standard"):
        textward.attack(model, ["a good film to warm up with"] * 2, [0, 1], recipe)
        start = time.perf_counter()
        results = textward.attack(model, split.texts, split.labels, recipe)
        seconds[recipe] = time.perf_counter() - start
        print(f"{recipe}: {seconds[recipe]:.1f} s, accuracy {np.mean([result.survived for result in results]):.1%}")
    print(f"standard costs {seconds['standard'] / seconds['pwws']:.1%} of pwws")


if __name__ == "__main__":
    main()
