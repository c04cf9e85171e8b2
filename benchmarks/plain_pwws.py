"""PWWS as one would first write it: a text at a time, on a function from texts to logits."""

from collections.abc import Callable, Sequence

import torch

from textward.lexicons import wordnet

Predict = Callable[[Sequence[str]], torch.Tensor]
Change = tuple[int, str]


def plain_pwws(predict: Predict, text: str) -> bool:
    """Whether a quarter of the words are enough to change the class that the model gives."""
    words = text.split()
    label = int(predict([text]).argmax())

    def wrong(changes: Sequence[Change]) -> torch.Tensor:
        variants = [" ".join([*words[:at], new, *words[at + 1 :]]) for at, new in changes]
        return 1 - predict(variants).softmax(1)[:, label].cpu()

    options = [[(at, new) for new in wordnet().candidates(word)] for at, word in enumerate(words)]
    options = [changes for changes in options if changes]
    if not options:
        return False
    saliency = wrong([(changes[0][0], "unknown") for changes in options]).softmax(0)
    singles = wrong([change for changes in options for change in changes])
    effects = torch.stack([part.max() for part in singles.split(list(map(len, options)))])

    score = 0.0
    edits_left = max(1, len(words) // 4)
    for place in (saliency * effects).argsort(descending=True).tolist():
        scores = wrong(options[place])
        if scores.max() > score:
            at, new = options[place][scores.argmax()]
            words[at] = new
            score = float(scores.max())
            edits_left -= 1
        if score > 0.5 or not edits_left:
            break
    return score > 0.5
