"""Times `pwws` and `guided` beside TextAttack's PWWS, on the same model and texts, in one run.

Needs the `textattack` extra, and NLTK's `wordnet` and `stopwords` under NLTK_DATA. TextAttack's PWWS has no cap on
edits, so ours run with none.
"""

import argparse
import time

import numpy as np
from textattack_peer import run_textattack, stock_transformers

import textward
from textward.attacks import Outcome
from textward.data.classes import match_classes
from textward.datamodules import TextDataModule


def success_rate(outcomes: list[Outcome]) -> float:
    return outcomes.count(Outcome.SUCCESS) / (len(outcomes) - outcomes.count(Outcome.MISCLASSIFIED))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkpoint", help="a recurrent model.ckpt, or a Hugging Face name or folder")
    parser.add_argument("--data", default="imdb")
    parser.add_argument("--split", default="test")
    parser.add_argument("--samples", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--attacks", nargs="+", default=["pwws", "guided"])
    parser.add_argument("--max-words", type=int, help="sample only from texts this short")
    options = parser.parse_args()

    model = textward.load(options.checkpoint)
    corpus = TextDataModule.named(options.data).corpus
    if match_classes(corpus.labels, model.labels) != list(range(len(model.labels))):
        parser.error("the model and the data must number their classes alike")
    split = corpus.splits[options.split]
    if options.max_words:
        split = split.take(row for row, text in enumerate(split.texts) if len(text.split()) <= options.max_words)
    split = split.sample(options.samples, options.seed)

    predict = stock_transformers(options.checkpoint) if model.network.kind == "transformer" else model.predict_proba
    theirs, queries, baseline = run_textattack(predict, split)
    print("| Attack | Search | s a text | Speed-up | Queries | Success | Same outcome |\n|" + "---|" * 7)

    def report(name: str, precision: str, seconds: float, queries: float, outcomes: list[Outcome]) -> None:
        same = np.mean([ours == other for ours, other in zip(outcomes, theirs, strict=True)])
        print(
            f"| {name} | {precision} | {seconds / len(split):.3g} | {baseline / seconds:.1f}x | {queries:,.0f} "
            f"| {success_rate(outcomes):.1%} | {same:.1%} |",
            flush=True,
        )

    report("TextAttack's PWWS", "float32", baseline, queries, theirs)
    with model.session("auto") as automatic:
        precisions = dict.fromkeys([automatic, "float32"])
    for recipe in options.attacks:
        for precision in precisions:
            settings = {"recipe": recipe, "max_rate": None, "precision": precision}
            textward.attack(model, ["a good film to warm up with"] * 2, [0, 1], **settings)
            start = time.perf_counter()
            results = textward.attack(model, split.texts, split.labels, **settings)
            seconds = time.perf_counter() - start
            queries = float(np.mean([r.queries for r in results if r.outcome != Outcome.MISCLASSIFIED]))
            # TextAttack calls a text with nothing to change a failure.
            outcomes = [Outcome.FAILURE if result.survived else result.outcome for result in results]
            report(f"`{recipe}`", precision, seconds, queries, outcomes)


if __name__ == "__main__":
    main()
