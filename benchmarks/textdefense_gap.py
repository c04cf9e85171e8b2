"""What TextDefense's AUC depends on: one change at a time to the medium detection study, on validation data."""

import argparse
import sys
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from typing import Any

import numpy as np

import textward
from textward.attacks import AttackResult
from textward.data import Split
from textward.datamodules import TextDataModule
from textward.detectors.textdefense import TextDefense
from textward.evaluation.statistics import auc
from textward.models import Classifier

Score = Callable[[list[str]], np.ndarray]

WORDS = 10  # sampled from each text
TRAININGS = {
    "500 training rows": ["data.train_size=500", "trainer.max_epochs=4"],
    "6 epochs, the last one kept": ["trainer.max_epochs=6", "trainer.check_val_every_n_epoch=6"],
    "64 tokens": ["model.max_length=64"],
    "256 tokens": ["model.max_length=256"],
}
SMALL_MODELS = {
    "`bert_tiny`": ["model=bert_tiny"],
    "The LSTM, pooled by maximum": ["model=textdefense_lstm", "trainer.max_epochs=5"],
    "The LSTM, by its last state": ["model=textdefense_lstm", "trainer.max_epochs=5", "model.pooling=last"],
}
ATTACKS: dict[str, dict[str, Any]] = {
    "`guided`, on at most 25% of words": {"recipe": "guided", "max_rate": 0.25},
    "Attacked until the label has under 0.1": {"target_score": 0.1},
}


def entropy(importance: np.ndarray) -> float:
    sizes = abs(importance[importance != 0])
    return float((sizes * -np.log(sizes)).sum() / len(importance))


def variant(model: Classifier, blank: str = "", temperature: float = 1, shape: Callable[..., Any] = abs) -> Score:
    """TextDefense with `blank` in a word's place, logits divided by `temperature`, and importance reshaped."""

    def score(texts: list[str]) -> np.ndarray:
        groups = []
        for view, indices in map(TextDefense(model, k=WORDS).sampled_words, texts):
            groups.append([view.document.text, *(view.document.apply([(index, blank)]) for index in indices)])
        odds = np.exp(model.predict_log_proba([text for group in groups for text in group]) / temperature)
        probabilities = odds / odds.sum(1, keepdims=True)
        scores = []
        for rows in np.split(probabilities, np.cumsum(list(map(len, groups)))[:-1]):
            predicted = rows[:, rows[0].argmax()]
            scores.append(entropy(shape(predicted[0] - predicted[1:])))
        return np.array(scores)

    return score


def detectors(model: Classifier) -> dict[str, Score]:
    return {
        "2 words sampled": TextDefense(model, k=2).score,
        "All words": TextDefense(model).score,
        "All words, summed as the paper prints it": TextDefense(model, reduction="sum").score,
        "`[UNK]` in place of deletion": variant(model, blank=model.unknown_token),
        "Only positive importance": variant(model, shape=lambda importance: importance.clip(min=0)),
        "Importance scaled to add up to 1": variant(model, shape=lambda found: found / (abs(found).sum() or 1)),
        "Logits halved": variant(model, temperature=2),
        "Logits doubled": variant(model, temperature=0.5),
    }


def report(change: str, model: Classifier, results: Sequence[AttackResult], score: Score | None = None) -> None:
    won = [result for result in results if result.succeeded]
    sides = ([result.original for result in won], [result.text for result in won])
    found = auc(*map(score or TextDefense(model, k=WORDS).score, sides))
    baseline = auc(*map(textward.detector("msp", model).score, sides))
    accuracy = np.mean([result.outcome != "misclassified" for result in results])
    before = np.median([result.original_probability or 0 for result in won])
    after = np.median([result.label_probability for result in won])
    low, high = found.interval or (np.nan, np.nan)
    cells = f"{accuracy:.1%} | {len(won)} | {before:.3f} | {after:.2f} | {found.value:.3f} ({low:.2f} to {high:.2f})"
    print(f"| {change} | {cells} | {baseline.value:.3f} |", flush=True)


def attacked(model: Classifier, sample: Split, **settings: Any) -> list[AttackResult]:
    return textward.attack(model, sample.texts, sample.labels, **{"max_rate": None} | settings)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", default="amazon")
    parser.add_argument("--bert", default="google-bert/bert-base-uncased")
    parser.add_argument("--samples", type=int, default=200)
    parser.add_argument("--parts", nargs="+", default=["method", "training", "small"])
    options = parser.parse_args()
    sample = TextDataModule.named(options.data).corpus.split("validation").sample(options.samples, 0)

    def trained(changes: Sequence[str]) -> Classifier:
        common = [f"data={options.data}", "model.max_length=128", "trainer.max_epochs=2", "callbacks=none"]
        given = dict(option.split("=") for option in [*common, "evaluate=false", *changes])
        with redirect_stdout(sys.stderr):  # so that the output is the table alone
            [folder] = textward.run(["train", *(f"{name}={value}" for name, value in given.items())])
        return textward.load(folder)

    bert = ["model=bert", f"model.name={options.bert}"]
    print("| Change | Accuracy | Examples | Label's probability before | after | TextDefense | `msp` |")
    if "method" in options.parts:
        model = trained(bert)
        results = attacked(model, sample)
        report("None", model, results)
        for change, score in detectors(model).items():
            report(change, model, results, score)
        for change, settings in ATTACKS.items():
            report(change, model, attacked(model, sample, **settings))
    others = {change: [*bert, *changes] for change, changes in TRAININGS.items() if "training" in options.parts}
    for change, changes in (others | (SMALL_MODELS if "small" in options.parts else {})).items():
        model = trained(changes)
        report(change, model, attacked(model, sample))


if __name__ == "__main__":
    main()
