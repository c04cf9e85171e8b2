"""Adversarial examples to add to the training data."""

import math
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path

from textward.attacks import Attack, run_attack
from textward.data import Split
from textward.models import Classifier

_MAX_STEP = 1000
_HOPELESS = 1000  # texts without one example, as from a victim that always gives the same class


@dataclass(frozen=True)
class Pool:
    """Successful attacks on training texts, numbering a `share` of the training set.

    It is made once, against a plain model. Given `fresh_from`, it is made for every epoch from that one on, against the
    model in training.
    """

    attack: Attack
    share: float
    fresh_from: int | None = None

    def wanted(self, train: Split) -> int:
        return round(self.share * len(train))

    def build(self, victim: Classifier, train: Split, seed: int, folder: Path | None = None) -> Split:
        """Attack texts in a seeded, stratified order until there are enough examples, or no more texts or hope.

        An example must change strictly less than the attack's `max_rate`. Logs in `folder` make it resumable.
        """
        wanted = self.wanted(train)
        order = train.order(seed)
        ceiling = self.attack.max_rate or math.inf
        texts: list[str] = []
        labels: list[int] = []
        tried = 0
        while len(texts) < wanted and tried < len(train) and (texts or tried < _HOPELESS):
            expected_yield = (len(texts) + 1) / (tried + 1)
            step = min(_MAX_STEP, math.ceil((wanted - len(texts)) / expected_yield))
            batch = train.take(order[tried : tried + step])
            results = run_attack(
                victim,
                self.attack,
                batch,
                seed=seed,
                log=folder / f"from-{tried}.jsonl" if folder else None,
                progress=f"Pool by {self.attack.name}, {len(texts):,} of {wanted:,} so far",
            )
            kept = [result for result in results if result.succeeded and result.rate < ceiling]
            texts += [result.text for result in kept]
            labels += [result.label for result in kept]
            tried += len(batch)
        return Split(texts[:wanted], labels[:wanted])

    def for_epoch(self, model: Classifier, epoch: int, train: Split, seed: int, folder: Path | None = None) -> Split:
        """Clean texts make up any shortfall, so that epochs are of one length, as the learning rate's plan needs."""
        seed += 1000 * epoch
        attacked = Split([], [])
        if epoch >= (self.fresh_from or 0):
            attacked = self.build(model, train, seed, folder / f"pool-{epoch}" if folder else None)
        return attacked + train.take(islice(cycle(train.order(seed)), self.wanted(train) - len(attacked)))
