"""The protocol for detectors: which texts they are fitted on, and which attacks they face."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

from textward.attacks.adaptive import Evasion, adaptive
from textward.attacks.cascade import Cascade
from textward.attacks.results import Results
from textward.data import Split
from textward.detectors import Detector
from textward.evaluation.calibration import Calibration
from textward.evaluation.detection import (
    Adaptive,
    DetectionFigures,
    DetectorFigures,
    attacked_and_clean,
    left_over,
    score_detector,
)
from textward.evaluation.protocol import Attacked, Audit, quickest_attack
from textward.evaluation.robustness import Runs, correct, originals, successes, summarise, survivors
from textward.evaluation.statistics import rate


@dataclass(frozen=True)
class DetectorAudit:
    audit: Audit
    attacked: Attacked

    @property
    def _size(self) -> int:
        return min(self.audit.settings.detection_samples, len(self.audit.sample))

    @cached_property
    def _texts(self) -> tuple[Split, Split | None]:
        """Those to attack, and other ones to stand as clean, unless the originals do."""
        if self.audit.settings.paired:
            return self.audit.sample.take(range(self._size)), None
        return attacked_and_clean(self.audit.shuffled, self._size)

    def runs(self, imported: Results = (), on_victim: Runs | None = None) -> Runs:
        """The attacks that detectors face: the audit's own, a high-confidence one, and those made on other models."""
        audit = self.audit
        texts, _ = self._texts
        cascades = [attack.name for attack in audit.attacks if isinstance(attack, Cascade) and audit.stages]
        runs = {name: results[: len(texts)] for name, results in self.attacked.runs.items() if name not in cascades}
        if audit.settings.confident_score is not None:
            limits = {
                name: getattr(audit.attacks[0], name) for name in ("max_rate", "candidates", "lexicon", "protect")
            }
            confident = quickest_attack(audit.model)(**limits, target_score=audit.settings.confident_score)
            name = f"{confident.name}_confident"
            runs[name] = audit.attacker(audit.model, confident, texts, name)
        if imported:
            runs["imported"] = self._fooling(imported)
        if on_victim and audit.settings.detect_transfer:
            runs |= {f"transfer_{name}": self._fooling(results[: len(texts)]) for name, results in on_victim.items()}
        return runs

    def _fooling(self, results: Results) -> Results:
        """Another model's example attacks this one only if it gets the original right and the example wrong."""
        won = [result for result in results if result.succeeded]
        turned = correct(self.audit.model, originals(won)) & ~correct(self.audit.model, successes(won))
        return list(compress(won, turned))

    def calibration(self, splits: Mapping[str, Split]) -> Calibration:
        """On validation texts, or failing those on the rows of the audit's split that detectors are not scored on."""
        audit = self.audit
        others = {name: split for name, split in splits.items() if split is not audit.split}
        quick = quickest_attack(audit.model)(max_rate=audit.attacks[0].max_rate)
        return Calibration(
            others.get("validation") or left_over(audit.shuffled, self._size),
            others.get("train"),
            lambda texts: successes(audit.attacker(audit.model, quick, texts, "calibration")).texts,
            audit.seed,
            audit.settings.calibration_samples,
        )

    def score(self, detector: Detector, runs: Runs) -> tuple[dict[str, DetectionFigures], DetectorFigures]:
        """Figures for each attack, and for the detector as a whole."""
        _, clean = self._texts
        by_attack, overall = score_detector(detector, runs, clean, self.audit.settings.diagnostics)
        if detector.name in self.audit.settings.adaptive and detector.threshold is not None:
            overall = replace(overall, evaded=self._adaptive(detector, detector.threshold))
        if self.attacked.robustness.worst_case.withheld:
            for name, row in by_attack.items():
                by_attack[name] = replace(
                    row, guarded_accuracy=row.guarded_accuracy and row.guarded_accuracy.withheld()
                )
        return by_attack, overall

    def _adaptive(self, detector: Detector, threshold: float) -> Adaptive:
        """Each attack again, now also bound to stay under the detector's threshold."""
        texts, _ = self._texts
        evasion = Evasion(detector.score, threshold, detector.spread)
        runs = {}
        for attack in self.audit.attacks:
            name = f"{attack.name}-past-{detector.name}"
            runs[attack.name] = self.audit.attacker(self.audit.model, adaptive(attack), texts, name, evasion)
        doubt = self.attacked.robustness.worst_case.withheld
        held = rate(survivors(runs))
        by_attack = {name: summarise(results, doubt) for name, results in runs.items()}
        return Adaptive(by_attack, held.withheld() if doubt else held)
