"""Fits the weights of `constraints=strict` on SWORDS' development set, and prints its cross-validated trade-off.

The file is Parquet, with the columns context, target, offset, substitute (a lemma), yes and no.
"""

import argparse
import json
from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold
from sklearn.preprocessing import StandardScaler

from textward.lexicons import wordnet
from textward.lexicons.inflection import form_in_place, inflected
from textward.models.devices import resolve_device
from textward.models.slots import JUDGE
from textward.threats.context import Context, answered
from textward.threats.naturalness import WEIGHTS, signals
from textward.threats.sources import Synonyms
from textward.threats.wording import Inflected, SameFacts

FOLDS = 5
CREDIT = "Fitted on the development set of SWORDS 1.1 (Lee et al., NAACL 2021; CC BY 3.0 US), rated by crowd workers."


@dataclass(frozen=True)
class Linear:
    weights: np.ndarray
    intercept: float

    def chances(self, values: np.ndarray) -> np.ndarray:
        return 1 / (1 + np.exp(-values @ self.weights - self.intercept))


def judged(text: str, offset: int, votes: pd.DataFrame) -> pd.DataFrame:
    """The signals of the substitutes that the rules of form and fact let through."""
    context = Context.of(text)
    words = context.document.words
    index = next((index for index, (start, _) in enumerate(context.document.spans) if start == offset), None)
    if index is None or not Inflected(Synonyms()).covers(words[index]) or not (tag := form_in_place(words, index)):
        return pd.DataFrame()
    forms = {row: inflected(lemma, tag) for row, lemma in votes.substitute.items()}
    changed = {row: new for row, new in forms.items() if new and new != words[index].lower()}
    swaps = {row: (index, new) for row, new in changed.items() if SameFacts().fits(words, index, new)}
    return pd.DataFrame(
        answered(signals(context, JUDGE, list(swaps.values())), resolve_device()), list(swaps), dtype=float
    )


def fit(values: np.ndarray, votes: pd.DataFrame) -> Linear:
    """Every vote teaches the ranking. A second fit then turns it into the chance that at least half say yes."""
    scaler = StandardScaler().fit(values)
    scaled = scaler.transform(values)
    share = (votes.yes / (votes.yes + votes.no)).to_numpy()
    answers = np.repeat([1, 0], len(votes))
    ranking = LogisticRegression().fit(np.tile(scaled, (2, 1)), answers, np.concatenate([share, 1 - share]))
    chance = LogisticRegression().fit(ranking.decision_function(scaled)[:, None], votes.acceptable)
    slope = chance.coef_[0, 0]
    weights = slope * ranking.coef_[0] / scaler.scale_
    return Linear(weights, slope * ranking.intercept_[0] + chance.intercept_[0] - weights @ scaler.mean_)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("votes")
    rated = pd.read_parquet(parser.parse_args().votes).query("yes + no > 0")
    rated["acceptable"] = rated.yes >= rated.no
    rated["synonym"] = [row.substitute.lower() in wordnet().synonyms(row.target) for row in rated.itertuples()]
    table = pd.concat(judged(text, offset, votes) for (text, offset), votes in rated.groupby(["context", "offset"]))
    votes = rated.loc[table.index]
    values = table.to_numpy()

    held_out = np.zeros(len(votes))
    for train, test in GroupKFold(FOLDS).split(values, groups=votes.context):
        held_out[test] = fit(values[train], votes.iloc[train]).chances(values[test])
    print("| min_naturalness | WordNet's that pass and are acceptable | Of the acceptable ones, kept |")
    for least in np.arange(0.1, 0.61, 0.025):
        passed = votes.acceptable[votes.synonym & (held_out >= least)]
        print(f"| {least:.3f} | {passed.mean():.1%} | {passed.sum() / rated.acceptable[rated.synonym].sum():.1%} |")

    model = fit(values, votes)
    weights = dict(zip(table.columns, model.weights.round(5).tolist(), strict=True))
    stored = {"credit": CREDIT, "judge": JUDGE, "weights": weights, "intercept": round(model.intercept, 5)}
    WEIGHTS.write_text(json.dumps(stored, indent=2) + "\n")


if __name__ == "__main__":
    main()
