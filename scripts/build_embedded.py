"""Rebuild the data that the package embeds, from conda-forge's `nltk_data`.

micromamba create -y -p nltk-env -c conda-forge --no-deps nltk_data=2022.05.27
python scripts/build_embedded.py nltk-env/lib/nltk_data
"""

import argparse
import json
import lzma
import random
import shutil
import tempfile
from pathlib import Path
from typing import Any

import nltk
from nltk.corpus import stopwords, wordnet

from textward.text.scanner import is_word, is_word_or_number, tokens

ROOT = Path(__file__).parent.parent
DATA = ROOT / "src/textward/data/embedded"
LEXICONS = ROOT / "src/textward/lexicons/embedded"
MR_LINES = {"train": slice(0, 4265), "validation": slice(4265, -533), "test": slice(-533, None)}


def write(path: Path, value: Any) -> None:
    path.write_bytes(lzma.compress(json.dumps(value, sort_keys=True, separators=(",", ":")).encode(), preset=9))


def single_words(synsets: list[Any]) -> set[str]:
    names = (name.lower() for synset in synsets for name in synset.lemma_names())
    return {name for name in names if "_" not in name and is_word_or_number(name)}


def movie_reviews(corpus: Path) -> dict[str, dict[str, list[Any]]]:
    splits: dict[str, dict[str, list[Any]]] = {split: {"text": [], "label": []} for split in MR_LINES}
    for label, suffix in ((1, "pos"), (0, "neg")):
        lines = (corpus / f"rt-polarity.{suffix}").read_text(encoding="utf-8").removesuffix("\n").split("\n")
        for split, part in MR_LINES.items():
            splits[split]["text"] += [line.strip() for line in lines[part]]
            splits[split]["label"] += [label] * len(lines[part])
    return splits


def part_of_speech(pos: str) -> dict[str, Any]:
    # NLTK has no public way to list exceptions, or a lemma's synsets without its inflection rules.
    exceptions = wordnet._exception_map[pos]
    bases = {base for forms in exceptions.values() for base in forms}
    lemmas = {}
    for lemma, offsets in wordnet._lemma_pos_offset_map.items():
        if is_word(lemma) or lemma in bases:
            synsets = [wordnet.synset_from_pos_and_offset(pos, offset) for offset in offsets.get(pos, [])]
            if words := single_words(synsets):
                lemmas[lemma] = " ".join(sorted(words))
    return {"lemmas": lemmas, "exceptions": exceptions, "rules": wordnet.MORPHOLOGICAL_SUBSTITUTIONS[pos]}


def antonyms() -> dict[str, str]:
    """Each word's opposites: the synsets of its antonyms, and for an adjective those that are similar to them."""

    def cluster(synset: Any) -> list[Any]:
        return [synset, *synset.similar_tos()]

    table: dict[str, set[str]] = {}
    for synset in wordnet.all_synsets():
        for opposite in (antonym.synset() for lemma in synset.lemmas() for antonym in lemma.antonyms()):
            for word in single_words(cluster(synset)):
                table.setdefault(word, set()).update(single_words(cluster(opposite)) - {word})
    return {word: " ".join(sorted(found)) for word, found in table.items() if found}


def nltk_answers(texts: list[str]) -> dict[str, str]:
    """NLTK's synonyms for some real and some irregular words, so that tests need no WordNet download."""
    rng = random.Random(0)
    words = rng.sample(sorted({token for text in texts for token in tokens(text) if is_word(token)}), 500)
    for pos in "nva":
        words += rng.sample(sorted(filter(is_word, wordnet._exception_map[pos])), 50)
    return {word: " ".join(sorted(single_words(wordnet.synsets(word)) - {word})) for word in words}


def build(source: Path) -> None:
    reviews = movie_reviews(source / "corpora/sentence_polarity")
    write(DATA / "mr.json.xz", reviews)
    parts = {pos: part_of_speech(pos) for pos in "nvar"}
    write(LEXICONS / "wordnet.json.xz", {"stop_words": stopwords.words("english"), "parts_of_speech": parts})
    write(LEXICONS / "antonyms.json.xz", antonyms())
    shutil.copyfile(source / "corpora/wordnet/LICENSE", LEXICONS / "LICENSE-WordNet.txt")
    answers = json.dumps(nltk_answers(reviews["train"]["text"]), indent=0, sort_keys=True)
    (ROOT / "tests/lexicons/nltk_answers.json").write_text(answers + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("nltk_data", type=Path)
    source = parser.parse_args().nltk_data
    with tempfile.TemporaryDirectory() as private:
        # NLTK reads only private files, and conda installs group-writable hard links.
        for corpus in ("wordnet", "stopwords"):
            copy = Path(private, "corpora", corpus)
            copy.mkdir(parents=True)
            for file in (source / "corpora" / corpus).iterdir():
                shutil.copyfile(file, copy / file.name)
        nltk.data.path[:] = [private]
        build(source)


if __name__ == "__main__":
    main()
