"""Scores detectors, each fitted once, against five families of attack on test texts, minimal and high-confidence."""

import argparse
import time
from pathlib import Path

import numpy as np
import yaml

import textward
from textward.attacks import Attack, run_attack
from textward.commands.memory import keep_freed_memory
from textward.datamodules import TextDataModule
from textward.detectors import Detector
from textward.evaluation.calibration import Calibration
from textward.evaluation.detection import attacked_and_clean
from textward.evaluation.robustness import successes, summarise
from textward.evaluation.statistics import auc

FAMILIES = {
    "wordnet": {"name": "guided"},
    "counterfitted": {"name": "guided", "candidates": "counterfitted"},
    "typos": {"name": "guided", "candidates": "typos"},
    "masked_lm": {"name": "bert_attack", "masked_lm": "distilbert/distilbert-base-uncased"},
    "natural": {"name": "natural"},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkpoint")
    parser.add_argument("--data", default="imdb")
    parser.add_argument("--samples", type=int, default=200, help="texts to attack")
    parser.add_argument("--clean", type=int, default=500, help="other texts, to stand as clean")
    parser.add_argument("--families", nargs="*", default=list(FAMILIES))
    parser.add_argument("--detectors", nargs="+", default=["restore", "msp"], help="names, or settings in YAML")
    parser.add_argument("--adaptive", nargs="*", default=[], help="detectors to try to slip past")
    parser.add_argument("--logs", type=Path, help="a folder in which to keep the attacks on this model")
    options = parser.parse_args()
    keep_freed_memory()
    model, splits = textward.load(options.checkpoint), TextDataModule.named(options.data).corpus.splits
    sample, clean = (
        splits["test"].sample(options.samples, 0),
        attacked_and_clean(splits["test"].sample(None, 0), options.clean)[1],
    )

    cells = {}
    for family in options.families:
        for name, target_score in ((family, None), (f"{family}, far", 0.02)):
            attack = Attack.choose_one(FAMILIES[family], target_score=target_score).make()
            log = options.logs / f"{name}.jsonl" if options.logs else None
            cells[name] = successes(run_attack(model, attack, sample, log=log)).texts
    print(
        "| Detector |", *(f"{name} ({len(texts)}) |" for name, texts in cells.items()), "FPR | ms a text |", flush=True
    )

    plain = Attack.choose_one("guided").make()
    calibration = Calibration(
        splits["validation"], splits["train"], lambda s: successes(run_attack(model, plain, s)).texts, 0
    )
    for spec in options.detectors:
        detector = Detector.choose_one(yaml.safe_load(spec)).make(model=model)
        calibration.fit(detector)
        start = time.perf_counter()
        scores = detector.score(clean.texts)
        milliseconds = 1000 * (time.perf_counter() - start) / len(clean)
        areas = (auc(scores, detector.score(texts)).value or np.nan for texts in cells.values())
        figures = (
            *(f"{area:.3f}" for area in areas),
            f"{(scores > detector.threshold).mean():.1%}",
            f"{milliseconds:.3g}",
        )
        print(f"| `{detector.name}` |", *(f"{figure} |" for figure in figures), flush=True)
        if detector.name in options.adaptive:
            unaware = textward.attack(model, sample.texts, sample.labels, "guided", max_rate=0.2)
            aware = summarise(textward.attack(model, sample.texts, sample.labels, "guided", detector=detector))
            figures = summarise(unaware)
            slipped = (~detector.flag(successes(unaware).texts)).sum() / figures.success_rate.count
            print(
                f"guided succeeds on {figures.success_rate.value:.1%}, unflagged on {slipped:.1%}, "
                f"and when adaptive on {aware.success_rate.value:.1%} of {aware.success_rate.count}",
                flush=True,
            )


if __name__ == "__main__":
    main()
