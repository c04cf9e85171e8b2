"""The evaluation protocol: attack the model itself, and a victim on the same texts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import Annotated, Protocol

import numpy as np
from pydantic import BeforeValidator

from textward import ranks
from textward.attacks import Attack, AttackResult
from textward.attacks.adaptive import Evasion
from textward.attacks.cascade import Cascade
from textward.attacks.recipes.disguise import Disguise
from textward.attacks.recipes.guided import Guided
from textward.attacks.recipes.pwws import PWWS
from textward.attacks.results import Results
from textward.data import Split
from textward.errors import TextwardError
from textward.evaluation import doubts
from textward.evaluation.disguise_kinds import kinds_that_work
from textward.evaluation.filtering import filter_figures
from textward.evaluation.robustness import AttackFigures, Robustness, Runs, per_class, summarise, worst_case
from textward.evaluation.statistics import paired_p_value, rate
from textward.evaluation.transfer import Victim
from textward.models import Classifier
from textward.models.filter import POSITIVE
from textward.settings import Count, Natural, PositiveShare


class Attacker(Protocol):
    def __call__(
        self, model: Classifier, attack: Attack, split: Split, name: str, evasion: Evasion | None = None
    ) -> list[AttackResult]:
        """Run an attack. `name` is for its progress bar and its log."""


def quickest_attack(model: Classifier) -> type[Attack]:
    return Guided if model.has_gradients else PWWS


@dataclass(frozen=True)
class Evaluation:
    """How much to measure.

    Args:
        samples: how many texts to attack.
        common_samples: on how many of them each stage of a cascade is also run alone, for its own figures.
        clean_samples: how many texts give clean accuracy. None: the whole split.
        detection_samples: how many of the attacked texts detectors see, beside as many other clean ones.
        paired: score detectors against the originals of the attacked texts instead, as TextDefense does.
        confident_score: the `target_score` of the high-confidence attack that detectors also face. None: skip it.
        calibration_samples: how many clean texts set a detector's threshold. None: 2,000, or fewer for slow ones.
        guard: also show the model behind a guard, which repairs disguises and reads all of a text.
        adaptive: detectors, or guard, that each attack must also try to slip past, as in adaptive=[restore,guard].
        detect_transfer: detectors also face the victim's examples that fool this model too.
        diagnostics: also record how thresholds vary, the swaps most often missed, and TextDefense's distributions.
    """

    samples: Count = 500
    common_samples: Natural = 200
    clean_samples: Count | None = None
    detection_samples: Count = 200
    paired: bool = False
    confident_score: PositiveShare | None = 0.02
    calibration_samples: Count | None = None
    guard: bool = True
    adaptive: Annotated[Sequence[str], BeforeValidator(lambda given: [given] if isinstance(given, str) else given)] = ()
    detect_transfer: bool = False
    diagnostics: bool = False


@dataclass(frozen=True)
class Attacked:
    """What one model made of an audit's texts."""

    right: np.ndarray  # for each clean text
    runs: Runs
    robustness: Robustness


def _attack_figures(model: Classifier, attack: Attack, results: Results, doubt: str | None) -> AttackFigures:
    return replace(
        summarise(results, doubt),
        settings=attack.describe(),
        lexicon=attack.lexicon_name,
        threat=attack.threat_sentence,
        kinds=kinds_that_work(model, attack, results) if isinstance(attack, Disguise) else None,
    )


@dataclass(frozen=True)
class Audit:
    """The texts and the attacks on which `model` is judged."""

    model: Classifier
    split: Split
    chosen: Sequence[Attack]
    settings: Evaluation
    seed: int
    attacker: Attacker

    @cached_property
    def sample(self) -> Split:
        return self.split.take(self._rows_to_attack)

    @cached_property
    def _rows_to_attack(self) -> list[int]:
        """Of a filter, only positive texts: no one needs a trick to get a harmless one through."""
        rows = self.split.order(self.seed)
        if self.model.filter:
            rows = [row for row in rows if self.split.labels[row] == POSITIVE]
            if not rows:
                raise TextwardError(f"There is no '{self.model.filter.positive}' text to attack. Choose other data.")
        return rows[: self.settings.samples]

    @cached_property
    def shuffled(self) -> Split:
        """The whole split, beginning with the sample."""
        return self.split.take(dict.fromkeys([*self._rows_to_attack, *self.split.order(self.seed)]))

    @cached_property
    def attacks(self) -> list[Attack]:
        """Those that the model allows. They get the whole sample."""
        suited = [attack for attack in self.chosen if attack.suits(self.model)]
        for attack in suited or self.chosen:
            attack.require_support(self.model)
        return suited

    @cached_property
    def _parts(self) -> list[Attack]:
        return [part for attack in self.chosen if isinstance(attack, Cascade) for part in attack.parts]

    @cached_property
    def stages(self) -> list[Attack]:
        """A cascade's survivors are the hardest texts, so each stage is also run alone, on a common sample."""
        taken = {attack.name for attack in self.attacks}
        stages = {part.name: part for part in self._parts if part.suits(self.model) and part.name not in taken}
        return list(stages.values()) if self.settings.common_samples else []

    def on_whole_sample(self, runs: Runs) -> Runs:
        return {attack.name: runs[attack.name] for attack in self.attacks}

    def attack(self, model: Classifier, prefix: str = "") -> Attacked:
        """Score the clean texts, and run every attack. `prefix` goes before the name of each."""
        common = self.split.take(self._rows_to_attack[: self.settings.common_samples])
        planned = [(attack, self.sample) for attack in self.attacks] + [(stage, common) for stage in self.stages]
        clean = self.split.sample(self.settings.clean_samples, self.seed)
        title = f"Accuracy: {prefix}clean"
        log_proba = np.array(ranks.shared(clean.texts, lambda own: model.predict_log_proba(own, title)))
        right = model.decision.classes(log_proba) == clean.labels
        runs = {attack.name: self.attacker(model, attack, texts, prefix + attack.name) for attack, texts in planned}

        labels_only = doubts.gives_only_labels(model, clean, log_proba)
        if model.filter and len(set(clean.labels)) > 1:
            doubt = doubts.raises_regardless(clean, right) or labels_only
        else:
            doubt = (
                doubts.no_better_than_a_guess(clean, right, model.labels, list(chain(*runs.values()))) or labels_only
            )
        by_attack = {attack.name: _attack_figures(model, attack, runs[attack.name], doubt) for attack, _ in planned}
        whole = self.on_whole_sample(runs)
        worst = worst_case(whole, max(attack.max_rate or 1.0 for attack in self.attacks), doubt)
        target = next(iter(whole.values()))[0].target_class
        robustness = Robustness(
            clean_accuracy=rate(right),
            attacks=by_attack,
            worst_case=worst,
            filter=filter_figures(model.filter, clean, log_proba, worst.accuracy_under_attack)
            if model.filter
            else None,
            # Each class's own figures are what shows up a model that guesses, so that doubt leaves them.
            per_class=per_class(self.model.labels, clean, right, whole, labels_only),
            target_class=None if target is None else self.model.labels[target],
        )
        return Attacked(right, runs, robustness)

    def warnings(self, attacked: Attacked) -> list[str]:
        figures = attacked.robustness
        reasons = {name: row.withheld for name, row in figures.attacks.items() if row.withheld}
        found = [f"{name} gives no accuracy under attack: {reason}." for name, reason in reasons.items()]
        if figures.worst_case.withheld:
            found = [doubts.no_verdict(figures.worst_case.withheld)]
        single = [attack for attack in (*self.attacks, *self.stages) if not isinstance(attack, Cascade)]
        found += doubts.warnings(self.model, single, attacked.runs)
        wanted = [attack for attack in (*self.chosen, *self._parts) if attack.needs_gradients]
        left_out = dict.fromkeys(attack.name for attack in wanted if not attack.suits(self.model))
        return found + [
            f"{name} needs gradients, which a black box does not give, so it was left out." for name in left_out
        ]


def compared(victim: Attacked, model: Attacked) -> Victim:
    theirs = victim.robustness.worst_case
    ours = model.robustness.worst_case
    comparable = not (theirs.withheld or ours.withheld)
    return Victim(
        **vars(victim.robustness),
        clean_p_value=paired_p_value(model.right, victim.right),
        worst_case_p_value=paired_p_value(ours.held(), theirs.held()) if comparable else None,
    )
