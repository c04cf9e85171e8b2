"""Finds the MiniLM threshold that stands in for the Universal Sentence Encoder's in TextFooler.

Takes a TextAttack log of TextFooler. In its successes with one change, in texts of 15 words or more, USE passed the
window around the change at a cosine of 0.878. The threshold here is the one that passes 95% of those.
"""

import argparse

import numpy as np

import textward
from textward.models.helpers import ENCODER, SentenceEncoder
from textward.text import Document
from textward.threats.constraints import WINDOW

USE_COSINE = 0.878


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("log")
    parser.add_argument("--encoder", default=ENCODER)
    options = parser.parse_args()
    texts = []
    for result in textward.read_attacks(options.log):
        document = Document(result.original)
        if (
            len(result.edits) == 1
            and result.words >= WINDOW
            and document.words[result.edits[0].index] == result.edits[0].old
        ):
            swap = (result.edits[0].index, result.edits[0].new)
            texts += [document.excerpt(swaps, *document.around(swap[0], WINDOW)) for swaps in ((), (swap,))]
    vectors = np.array(SentenceEncoder.load(options.encoder, "cpu")(texts, fast=False))
    cosines = (vectors[::2] * vectors[1::2]).sum(1)
    threshold = np.quantile(cosines, 0.05)
    print(f"{len(cosines)} swaps, median cosine {np.median(cosines):.3f}, threshold {threshold:.3f}")
    print(f"1 - threshold is {(1 - threshold) / (1 - USE_COSINE):.2f} times USE's")


if __name__ == "__main__":
    main()
