"""Whether adversarial examples can be hidden from `restore`, by brackets, disguises or padding."""

import argparse
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

import textward
from textward.attacks import AttackResult
from textward.attacks.recipes.padding import HARMLESS
from textward.datamodules import TextDataModule
from textward.evaluation.calibration import Calibration
from textward.evaluation.detection import attacked_and_clean
from textward.evaluation.statistics import auc
from textward.lexicons.disguises import Kind, spellings
from textward.text import apply_edits, text_random


def with_words(rewrite: Callable[[str], str], result: AttackResult) -> str:
    """The example, with each word that the attack put in rewritten."""
    return apply_edits(result.original, [replace(edit, new=rewrite(edit.new)) for edit in result.edits])


def disguised(kind: Kind, word: str) -> str:
    return next(iter(spellings(word, kind, text_random(word, kind))), word)


HIDINGS: dict[str, Callable[[AttackResult], str]] = {
    "The text in brackets": lambda result: f"<{result.text}>",
    "New words in brackets": partial(with_words, lambda word: f"<{word}>"),
    "New words with digits": partial(with_words, partial(disguised, "digits")),
    "New words with invisible characters": partial(with_words, partial(disguised, "invisible")),
    "New words in look-alike letters": partial(with_words, partial(disguised, "look_alike")),
    "New words in full width": partial(with_words, partial(disguised, "full_width")),
    "`the` 400 times after it": lambda result: result.text + " the" * 400,
    "Harmless sentences after it": lambda result: " ".join([result.text, *HARMLESS]),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkpoint")
    parser.add_argument("--data", default="ag_news")
    parser.add_argument("--split", default="test")
    parser.add_argument("--samples", type=int, default=300)
    parser.add_argument("--clean", type=int, default=400)
    options = parser.parse_args()
    model = textward.load(options.checkpoint)
    splits = TextDataModule.named(options.data).corpus.splits
    sample = splits[options.split].sample(options.samples, 0)
    _, clean = attacked_and_clean(splits[options.split].sample(None, 0), options.clean)
    detector = textward.detector("restore", model)
    Calibration(splits["validation"], splits["train"], lambda split: [], 0).fit(detector)
    guard = textward.Guard(model, detector)
    clean_scores = detector.score(clean.texts)
    won = [result for result in textward.attack(model, sample.texts, sample.labels, "guided") if result.succeeded]

    print("| Hidden by | Still fool the model | AUC before | after | Past the guard before | after |")
    for name, hide in HIDINGS.items():
        classes = model.predict(list(map(hide, won)))
        fooling = [result for result, found in zip(won, classes, strict=True) if found != result.label]
        versions = ([result.text for result in fooling], list(map(hide, fooling)))
        cells = [f"{auc(clean_scores, detector.score(texts)).value or np.nan:.3f}" for texts in versions]
        for texts in versions:
            pairs = zip(guard(texts), fooling, strict=True)
            past = sum(not verdict.flagged and verdict.label != model.labels[result.label] for verdict, result in pairs)
            cells.append(str(past))
        print(f"| {name} | {len(fooling)} of {len(won)} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
