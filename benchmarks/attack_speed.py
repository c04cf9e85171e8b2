"""Times our attacks beside TextAttack's, on the same model and texts, in one run.

`guided` is set beside its PWWS, and `natural` beside its BAE.

Needs the `textattack` extra, and NLTK's data under NLTK_DATA. TextAttack has no `max_rate`, so ours run with none.
"""

import argparse
import time

import numpy as np
from textattack_peer import run_textattack, wrap

import textward
from textward.attacks import Attack, Outcome
from textward.data.classes import match_classes
from textward.datamodules import TextDataModule
from textward.lexicons import tagging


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
    parser.add_argument("--seconds", type=float, default=np.inf, help="give TextAttack no new text after this long")
    parser.add_argument("--masked-lm", default=Attack.masked_lm)
    options = parser.parse_args()

    model = textward.load(options.checkpoint)
    corpus = TextDataModule.named(options.data).corpus
    if match_classes(corpus.labels, model.labels) != list(range(len(model.labels))):
        parser.error("the model and the data must number their classes alike")
    split = corpus.splits[options.split]
    if options.max_words:
        split = split.take(row for row, text in enumerate(split.texts) if len(text.split()) <= options.max_words)
    warm_up = split.sample(None, options.seed).take(range(-4, 0))
    split = split.sample(options.samples, options.seed)
    with model.session("auto") as automatic:
        precisions = dict.fromkeys([automatic, "float32"])

    wrapper, peers = wrap(model, options.checkpoint), {}
    peer_columns = "TextAttack, s a text | Its success | Its queries"
    print(f"| Attack | Texts | {peer_columns} | Search | Speed-up | Success | Queries | Same outcome |")
    print("|---" * 10 + "|")
    for recipe in options.attacks:
        settings = {"max_rate": None, "masked_lm": options.masked_lm}
        peer = {"guided": "pwws", "natural": "bae"}.get(recipe, recipe)
        if peer not in peers:
            peers[peer] = run_textattack(Attack.choose_one(peer, **settings).make(), wrapper, split, options.seconds)
        by_row, their_queries, baseline = peers[peer]
        texts, theirs = split.take(by_row), list(by_row.values())
        for precision in precisions:
            textward.attack(model, warm_up.texts, warm_up.labels, recipe, precision=precision, **settings)
            tagging._tag.cache_clear()
            start = time.perf_counter()
            results = textward.attack(model, texts.texts, texts.labels, recipe, precision=precision, **settings)
            seconds = time.perf_counter() - start
            queries = np.mean([r.queries for r in results if r.outcome != Outcome.MISCLASSIFIED])
            # TextAttack calls a text with nothing to change a failure.
            outcomes = [Outcome.FAILURE if result.survived else result.outcome for result in results]
            same = np.mean([ours == other for ours, other in zip(outcomes, theirs, strict=True)])
            print(
                f"| `{recipe}` | {len(texts)} | {baseline / len(texts):.3g} | {success_rate(theirs):.1%} "
                f"| {their_queries:,.0f} | {precision} | {baseline / seconds:.1f}x | {success_rate(outcomes):.1%} "
                f"| {queries:,.0f} | {same:.1%} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
