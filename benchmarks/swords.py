"""How many of each attack's candidates people accept, by SWORDS' votes."""

import argparse
from typing import Any

import pandas as pd

from textward.attacks import Attack
from textward.lexicons import wordnet
from textward.models.devices import resolve_device
from textward.threats import Threat
from textward.threats.context import Context, answered

THREATS: dict[str, dict[str, Any]] = {
    "WordNet, as in `standard`": {"name": "pwws"},
    "WordNet under `strict`": {"name": "pwws", "constraints": "strict"},
    "`natural`": {"name": "natural"},
    "`textfooler`": {"name": "textfooler"},
    "`bae`": {"name": "bae"},
}


def candidates(threat: Threat, text: str, offset: int) -> list[str]:
    context = Context.of(text)
    document = context.document
    indices = [index for index in threat.covered(document.words) if document.spans[index][0] == offset]
    found = answered(threat.candidates(context, indices, threat.constraints), resolve_device())
    return [word.lower() for words in found.values() for word in words]


def report(name: str, threat: Threat, rated: pd.DataFrame) -> None:
    """Substitutes were rated as lemmas, so a candidate counts for the one that it is a form of."""
    passed = set()
    unrated = 0
    for (text, offset), votes in rated.groupby(["context", "offset"]):
        rows = {lemma.lower(): row for row, lemma in votes.substitute.items()}
        for word in candidates(threat, text, offset):
            lemma = next((lemma for lemma in (word, *sorted(wordnet().lemmas(word))) if lemma in rows), None)
            if lemma is None:
                unrated += 1
            else:
                passed.add(rows[lemma])
    acceptable = rated.acceptable[sorted(passed)]
    kept = (acceptable & rated.synonym[sorted(passed)]).sum() / (rated.acceptable & rated.synonym).sum()
    print(f"| {name} | {len(passed):,} | {unrated:,} | {acceptable.mean():.1%} | {kept:.1%} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("votes")
    rated = pd.read_parquet(parser.parse_args().votes).query("yes + no > 0")
    rated["acceptable"] = rated.yes >= rated.no
    rated["synonym"] = [row.substitute.lower() in wordnet().synonyms(row.target) for row in rated.itertuples()]
    print("| Candidates | Rated | Never rated | Acceptable | Of WordNet's acceptable ones, kept |")
    for name, settings in THREATS.items():
        report(name, Attack.choose_one(settings).make().threat, rated)


if __name__ == "__main__":
    main()
