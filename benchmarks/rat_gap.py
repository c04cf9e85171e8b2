"""What RAT's transfer on IMDB depends on. Each BiLSTM faces the examples that `pwws` made against the plain one."""

import argparse
import sys
from contextlib import redirect_stdout
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from lightning import Trainer
from lightning.pytorch.callbacks import WeightAveraging
from plain_pytorch import QUIET
from torch.optim.swa_utils import get_ema_avg_fn

import textward
from textward.attacks import Attack, AttackResult, run_attack
from textward.data import Split
from textward.data.corpus import Corpus
from textward.datamodules import TextDataModule
from textward.defenses.rat import RAT
from textward.evaluation.transfer import transfer
from textward.lightning_modules import RecurrentModule
from textward.models import Classifier, checkpoint
from textward.runs.training import trainer_settings

POOL_ATTACK = "guided"  # with `pwws`, the largest pool would take hours
LARGEST_POOL = 1.0
PAPERS_SUCCESS = 0.7  # of its PWWS
AVERAGING_DECAY = 0.999


@dataclass(frozen=True)
class Variant:
    extra: float = 0.1
    epochs: int = 3
    averaged: bool = False


VARIANTS = {"default": Variant(), "averaged": Variant(averaged=True), "pool": Variant(extra=LARGEST_POOL)}


def plain_model(folder: Path) -> Classifier:
    if not (folder / "plain/model.ckpt").exists():
        with redirect_stdout(sys.stderr):  # so that the output is the table alone
            textward.run(["train", "data=imdb", "callbacks=none", "evaluate=false", f"output_dir={folder}/plain"])
    return textward.load(folder / "plain")


def examples(plain: Classifier, split: Split, samples: int, log: Path) -> list[AttackResult]:
    attack = Attack.choose_one("pwws", "attack.", max_rate=0.25).make()
    return run_attack(plain, attack, split.sample(samples, 0), log=log)


def train(variant: Variant, plain: Classifier, corpus: Corpus, folder: Path) -> Classifier:
    """A smaller pool is the beginning of a larger one, so one set of logs serves all."""
    texts = corpus.split("train")
    defense = RAT(attack=POOL_ATTACK, extra=variant.extra)
    largest = RAT(attack=POOL_ATTACK, extra=LARGEST_POOL).pool().build(plain, texts, 0, folder / "pool")
    extra = largest.take(range(min(len(largest), defense.pool().wanted(texts))))
    data = TextDataModule(loaded=corpus, extra=extra, perturbation=defense.perturbation())
    module = RecurrentModule(defense=defense, decay=not variant.averaged)
    callbacks = [WeightAveraging(avg_fn=get_ema_avg_fn(AVERAGING_DECAY))] if variant.averaged else []
    settings = trainer_settings({"accelerator": "auto", "precision": "auto"}, RecurrentModule)
    trainer = Trainer(
        max_epochs=variant.epochs, devices=1, limit_val_batches=0, callbacks=callbacks, **settings, **QUIET
    )
    trainer.fit(module, data)
    return module.classifier


def report(name: str, model: Classifier, split: Split, results: list[AttackResult]) -> None:
    """A weaker attack is stood in for by the examples with the fewest edits, as many as the paper's attack finds."""
    clean = np.mean(np.equal(model.predict(split.texts), split.labels))
    attacked = sum(result.outcome != "misclassified" for result in results)
    won = sorted((result for result in results if result.succeeded), key=lambda result: result.rate)
    cells = [name, f"{clean:.1%}"]
    for chosen in (won, won[: round(PAPERS_SUCCESS * attacked)]):
        figures = transfer(model, chosen, None)
        assert figures.unattacked_accuracy
        low, high = figures.accuracy.interval or (np.nan, np.nan)
        cells.append(f"{figures.accuracy.value:.1%} ({low:.1%} to {high:.1%}) of {len(chosen)}")
        cells.append(f"{figures.unattacked_accuracy.value:.1%}")
    print(f"| {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, default=Path("runs/rat_gap"), help="keeps models and examples")
    parser.add_argument("--split", default="validation", help="test, once a variant is chosen")
    parser.add_argument("--samples", type=int, default=400)
    parser.add_argument("--variants", nargs="*", default=list(VARIANTS), choices=VARIANTS)
    options = parser.parse_args()
    folder = options.folder
    corpus = TextDataModule.named("imdb").corpus
    split = corpus.split(options.split)
    plain = plain_model(folder)
    results = examples(plain, split, options.samples, folder / f"{options.split}-{options.samples}.jsonl")

    print("| Model | Clean | Transfer | Unattacked | Transfer, weaker attack | Unattacked |")
    report("plain", plain, split, results)
    for name in options.variants:
        path = folder / f"{name}.ckpt"
        if not path.exists():
            checkpoint.save(train(VARIANTS[name], plain, corpus, folder), path)
        report(name, textward.load(path), split, results)


if __name__ == "__main__":
    main()
