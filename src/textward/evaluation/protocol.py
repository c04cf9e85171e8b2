"""The evaluation protocol: attack the model itself, then measure transfer and detection beside that."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, compress
from typing import Annotated, Any

import numpy as np
from pydantic import BeforeValidator

from textward.attacks import Attack, AttackResult
from textward.attacks.adaptive import adaptive
from textward.attacks.cascade import Cascade
from textward.attacks.goal import Watch
from textward.attacks.guided import Guided
from textward.attacks.pwws import PWWS
from textward.data import Split
from textward.detectors import Detector
from textward.detectors.msp import MSP
from textward.evaluation import doubts
from textward.evaluation.calibration import Calibration
from textward.evaluation.detection import attacked_and_clean, left_over, score_detector
from textward.evaluation.examples import examples
from textward.evaluation.robustness import (
    Results,
    correct,
    per_class,
    successes,
    summarise,
    survivors,
    warnings,
    withhold,
    worst_case,
)
from textward.evaluation.statistics import MIN_FOR_AUC, paired_p_value, rate
from textward.models import Classifier
from textward.settings import Count, Natural, PositiveShare

# Runs an attack on texts. Its last argument names the job, for progress bars and logs.
Attacker = Callable[[Classifier, Attack, Split, str], list[AttackResult]]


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
        adaptive: detectors that each attack must also try to slip past, as in adaptive=[restore].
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
    adaptive: Annotated[Sequence[str], BeforeValidator(lambda given: [given] if isinstance(given, str) else given)] = ()
    detect_transfer: bool = False
    diagnostics: bool = False


@dataclass
class Audit:
    """One evaluation of one model. Each method returns a part of `results.json`."""

    model: Classifier
    split: Split
    attacks: Sequence[Attack]
    settings: Evaluation
    seed: int
    attacker: Attacker

    def __post_init__(self) -> None:
        if not any(attack.suits(self.model) for attack in self.attacks):
            self.attacks[0].require_support(self.model)
        parts = [part for attack in self.attacks if isinstance(attack, Cascade) for part in attack.parts]
        self.left_out = dict.fromkeys(a.name for a in (*self.attacks, *parts) if not a.suits(self.model))
        self.attacks = [attack for attack in self.attacks if attack.suits(self.model)]
        for attack in self.attacks:
            attack.require_support(self.model)
        # Figures from a cascade's survivors would describe only the hardest texts, so its stages get a common sample.
        taken = {*self.left_out, *(attack.name for attack in self.attacks)}
        self.stages = list({p.name: p for p in parts if p.name not in taken and self.settings.common_samples}.values())
        self.sample = self.split.sample(self.settings.samples, self.seed)
        self.common = self.split.sample(min(self.settings.samples, self.settings.common_samples), self.seed)
        self.clean = self.split.sample(self.settings.clean_samples, self.seed)
        self.clean_scores = self.model.predict_log_proba(self.clean.texts, "Clean accuracy")
        self.correct = self.clean_scores.argmax(1) == self.clean.labels
        self.runs = self._attack(self.model, "")
        self.figures = self._figures(self.runs, self.clean_scores)
        self.victim_runs: dict[str, Results] = {}

    def _attack(self, model: Classifier, prefix: str) -> dict[str, Results]:
        jobs = [*((attack, self.sample) for attack in self.attacks), *((stage, self.common) for stage in self.stages)]
        return {attack.name: self.attacker(model, attack, texts, prefix + attack.name) for attack, texts in jobs}

    def _whole(self, runs: Mapping[str, Results]) -> dict[str, Results]:
        """The runs on the whole sample."""
        return {attack.name: runs[attack.name] for attack in self.attacks}

    def _figures(self, runs: Mapping[str, Results], clean_scores: np.ndarray) -> dict[str, Any]:
        """One model's accuracy, clean and under attack, given its log-probabilities for the clean texts."""
        whole, classes = self._whole(runs), self.model.labels
        right = clean_scores.argmax(1) == self.clean.labels
        guessing = doubts.no_better_than_a_guess(self.clean, clean_scores, classes, list(chain(*runs.values())))
        labels_only = doubts.gives_only_labels(self.clean, clean_scores)
        max_rate = max(attack.max_rate or 1.0 for attack in self.attacks)
        figures = {
            **rate(right).fields("clean_accuracy"),
            "attacks": {
                attack.name: summarise(runs[attack.name], guessing or labels_only)
                | {"settings": attack.describe(), "lexicon": attack.lexicon_name}
                for attack in (*self.attacks, *self.stages)
            },
            "worst_case": worst_case(whole, max_rate, guessing or labels_only),
            "per_class": per_class(classes, self.clean, right, whole),
        }
        # Each class's own figures are what shows up a model that guesses, so that doubt alone leaves them.
        if all(summarise(results, labels_only)["withheld"] for results in whole.values()):
            for row in figures["per_class"].values():
                withhold(row, "accuracy_under_attack")
        target = next(iter(whole.values()))[0].target_class
        return figures | {"target_class": None if target is None else classes[target]}

    def _withheld(self) -> list[str]:
        if reason := self.figures["worst_case"]["withheld"]:
            return [doubts.no_verdict(reason)]
        reasons = {name: row["withheld"] for name, row in self.figures["attacks"].items()}
        return [f"{name} gives no accuracy under attack: {reason}." for name, reason in reasons.items() if reason]

    def robustness(self) -> dict[str, Any]:
        single = [attack for attack in (*self.attacks, *self.stages) if not isinstance(attack, Cascade)]
        return {
            **self.figures,
            "warnings": self._withheld()
            + warnings(self.model, single, self.runs)
            + [
                f"{name} needs gradients, which a black box does not give, so it was left out."
                for name in self.left_out
            ],
            "sample": self.sample.fingerprint(),
            "classes": self.model.labels,
            "examples": {name: examples(self.model, run) for name, run in self._whole(self.runs).items()},
        }

    def transfer_figures(self, results: Results, control: Classifier | None) -> dict[str, Any]:
        """Accuracy on the successes among another model's `results`."""
        fooling = successes(results)
        right = correct(self.model, fooling)
        figures = rate(right).fields("accuracy")
        if control is not None:
            control_right = correct(control, fooling)
            figures |= rate(control_right).fields("control_accuracy")
            figures["control_p_value"] = paired_p_value(right, control_right)
        return figures

    def transfer(self, victim: Classifier, control: Classifier | None, also: Sequence[Attack] = ()) -> dict[str, Any]:
        """Accuracy on examples that fool `victim`, and the victim's own figures on the same texts.

        `control` is another plain model: it shows how many examples fail to transfer with no defense at all.
        The attacks in `also` are run on the victim alone.
        """
        runs = self._attack(victim, "victim-")
        more = {a.name: self.attacker(victim, a, self.sample, f"victim-{a.name}") for a in also if a.name not in runs}
        self.victim_runs = {**runs, **more}
        transfer = {name: self.transfer_figures(results, control) for name, results in self.victim_runs.items()}
        victim_scores = victim.predict_log_proba(self.clean.texts, "Victim's clean accuracy")
        figures = self._figures(runs, victim_scores)
        figures["clean_p_value"] = paired_p_value(self.correct, victim_scores.argmax(1) == self.clean.labels)
        figures["worst_case_p_value"] = None
        if not (figures["worst_case"]["withheld"] or self.figures["worst_case"]["withheld"]):
            held = (survivors(self._whole(found)) for found in (self.runs, runs))
            figures["worst_case_p_value"] = paired_p_value(*held)
        return {"transfer": transfer, "victim": figures}

    def _calibration(self, validation: Split | None, training: Split | None, size: int) -> Calibration:
        """On validation texts, or failing those on the rows of this split that detectors will not be scored on."""
        quick = quickest_attack(self.model)(max_rate=self.attacks[0].max_rate)
        return Calibration(
            validation or left_over(self.split, size, self.seed),
            None if training is self.split else training,
            lambda texts: successes(self.attacker(self.model, quick, texts, "calibration")).texts,
            self.seed,
            self.settings.calibration_samples,
        )

    def detection(
        self,
        detectors: Sequence[Detector],
        validation: Split | None,
        training: Split | None = None,
        imported: Results = (),
        fit: Callable[[Calibration, Detector, str], object] = Calibration.fit,
    ) -> dict[str, Any]:
        """Figures for each detector and attack. Detectors that have no threshold yet are fitted first."""
        if not any(detector.name == MSP.name for detector in detectors):
            detectors = [*detectors, MSP(self.model)]
        size = min(self.settings.detection_samples, self.settings.samples)
        attacked, clean = attacked_and_clean(self.split, size, self.seed)
        if self.settings.paired:
            attacked = self.split.sample(size, self.seed)
        cascades = [attack.name for attack in self.attacks if isinstance(attack, Cascade) and self.stages]
        runs = {name: results[: len(attacked)] for name, results in self.runs.items() if name not in cascades}
        if self.settings.confident_score is not None:
            limits = {name: getattr(self.attacks[0], name) for name in ("max_rate", "candidates", "lexicon")}
            quick = quickest_attack(self.model)(**limits, target_score=self.settings.confident_score)
            runs[f"{quick.name}_confident"] = self.attacker(self.model, quick, attacked, f"{quick.name}_confident")
        foreign = {"imported": imported} if imported else {}
        if self.settings.detect_transfer:
            foreign |= {f"transfer_{name}": results[: len(attacked)] for name, results in self.victim_runs.items()}
        for name, results in foreign.items():
            # It is an attack on this model only if the model gets the original right and the example wrong.
            fooling = [result for result in results if result.succeeded]
            originals = Split([result.original for result in fooling], [result.label for result in fooling])
            runs[name] = list(
                compress(fooling, correct(self.model, originals) & ~correct(self.model, successes(fooling)))
            )

        calibration = self._calibration(validation, training, size)
        figures: dict[str, Any] = {"detectors": {}, "detection": {}, "warnings": []}
        for detector in detectors:
            if detector.threshold is None and len(calibration.held_out) >= MIN_FOR_AUC:
                fit(calibration, detector, f"Fitting {detector.name}")
            if detector.learns and not detector.learned:
                figures["warnings"].append(f"No texts were left to fit {detector.name} on. Lower detection_samples.")
                continue
            found = score_detector(detector, runs, None if self.settings.paired else clean, self.settings.diagnostics)
            figures["detectors"][detector.name], figures["detection"][detector.name] = found
            if detector.name in self.settings.adaptive:
                figures["detection"][detector.name] |= self._adaptive(detector, attacked)
            if self.figures["worst_case"]["withheld"]:
                withhold(figures["detection"][detector.name], "adaptive_accuracy")
                for row in figures["detectors"][detector.name].values():
                    withhold(row, "guarded_accuracy")
        return figures

    def _adaptive(self, detector: Detector, texts: Split) -> dict[str, Any]:
        """Each attack again, now also bound to stay under the detector's threshold."""
        if detector.threshold is None:
            return {}
        watch = Watch(detector.score, detector.threshold, detector.spread)
        runs = {
            attack.name: self.attacker(
                self.model, adaptive(attack, watch), texts, f"{attack.name}-past-{detector.name}"
            )
            for attack in self.attacks
        }
        # What the TextDefense paper calls empirical robustness.
        held = rate(survivors(runs)).fields("adaptive_accuracy")
        doubt = self.figures["worst_case"]["withheld"]
        return {"adaptive": {name: summarise(results, doubt) for name, results in runs.items()}, **held}
