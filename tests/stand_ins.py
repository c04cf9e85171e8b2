"""Small replacements for all that the recipes download."""

import json
from collections import Counter

import torch
import transformers
from helpers import save_tiny_transformer

from textward.attacks import Attack
from textward.lexicons import wordnet
from textward.text import Document

NATIVE = sorted(Attack.built_in().keys() - {"textattack"})


def tag_by_suffix(window, place):
    endings = {"ly": "RB", "ed": "VBD", "ing": "VBG", "ous": "JJ", "ful": "JJ", "s": "NNS"}
    return next((tag for ending, tag in endings.items() if window[place].endswith(ending)), "NN")


def save_stand_ins(folder, texts):
    counts = Counter(word for text in texts for word in Document(text).words if word.isalpha())
    words = [word for word, _ in counts.most_common(600)]
    (folder / "table.json").write_text(json.dumps({word: wordnet().synonyms(word)[:8] for word in counts}))
    settings = {"lexicon": str(folder / "table.json")}
    kinds = {
        "encoder": transformers.BertModel,
        "masked_lm": transformers.BertForMaskedLM,
        "language_model": transformers.BertLMHeadModel,
        "entity_model": transformers.BertForTokenClassification,
    }
    for name, kind in kinds.items():
        save_tiny_transformer(
            folder / name, labels=["O", "B-PER", "B-LOC"], words=words, scale=0.9 if name == "entity_model" else 0.1
        )
        config = transformers.BertConfig.from_pretrained(folder / name, is_decoder=name == "language_model")
        torch.manual_seed(0)
        kind(config).save_pretrained(folder / name)
        settings[name] = str(folder / name)
    return settings | {"judge": settings["masked_lm"]}


def offline(recipe, stand_ins):
    """The settings with which `recipe` downloads nothing."""
    if recipe in ("standard", "cascade", "pwws", "guided", "random"):
        return {}
    takes = Attack.choose_one(recipe).settings
    small = {"population": 8, "generations": 2, "min_naturalness": 0}
    return {name: value for name, value in (stand_ins | small).items() if name in takes}
