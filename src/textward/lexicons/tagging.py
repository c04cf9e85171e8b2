"""Parts of speech, from NLTK's tagger."""

import os
from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from textward.errors import TextwardError

_RESOURCE = "averaged_perceptron_tagger_eng"
_BEFORE, _AFTER = 4, 2  # words of context; the tagger looks no further ahead

# Penn's tags under the universal tags of Petrov et al. 2012. Any other stands for itself.
_UNIVERSAL = {
    "NOUN": "NN NNS NNP NNPS",
    "VERB": "VB VBD VBG VBN VBP VBZ MD",
    "ADJ": "JJ JJR JJS",
    "ADV": "RB RBR RBS WRB",
    "PRON": "PRP PRP$ WP WP$",
    "DET": "DT EX PDT WDT",
    "PRT": "POS RP TO",
    "X": "FW LS SYM UH",
}
UNIVERSAL = {tag: name for name, tags in _UNIVERSAL.items() for tag in tags.split()}


@cache
def tagger() -> Any:
    import nltk

    if root := os.environ.get("TEXTWARD_DATA"):
        nltk.data.path.append(str(Path(root).expanduser() / "nltk_data"))
    try:
        return nltk.PerceptronTagger()
    except LookupError:
        if root or not nltk.download(_RESOURCE, quiet=True):
            raise TextwardError(f"NLTK's tagger is missing. Run: python -m nltk.downloader {_RESOURCE}") from None
    return nltk.PerceptronTagger()


@lru_cache(maxsize=1 << 16)
def _tag(window: tuple[str, ...], place: int) -> str:
    return tagger().tagdict.get(window[place]) or tagger().tag(list(window))[place][1]


def tag_in_place(words: Sequence[str], index: int, word: str) -> str:
    """The Penn tag of `word`, were it to stand at `index` among `words`."""
    before = words[max(0, index - _BEFORE) : index]
    return _tag((*before, word, *words[index + 1 : index + 1 + _AFTER]), len(before))
