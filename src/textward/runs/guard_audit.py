"""The part of an evaluation that puts the model behind a guard."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from textward.evaluation.guarding import GuardFigures, guard_figures
from textward.evaluation.protocol import Attacked, Audit
from textward.evaluation.robustness import summarise
from textward.guard import Guard

NAME = "guard"  # in the option `adaptive`
_CLEAN_TEXTS = 1000


def audit_guard(audit: Audit, attacked: Attacked) -> GuardFigures:
    """The guard has no detector here, since each detector has figures of its own."""
    guard = Guard(audit.model, "none")

    def verdicts(texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        found = guard(texts)
        classes = [audit.model.labels.index(verdict.label) for verdict in found]
        return np.array(classes, int), np.array([verdict.flagged for verdict in found], bool)

    doubt = attacked.robustness.worst_case.withheld
    clean = audit.split.sample(min(_CLEAN_TEXTS, audit.settings.clean_samples or _CLEAN_TEXTS), audit.seed)
    figures = guard_figures(audit.model, verdicts, clean, audit.on_whole_sample(attacked.runs), bool(doubt))
    if NAME not in audit.settings.adaptive:
        return figures
    guarded = guard.as_model()
    adaptive = {}
    for attack in audit.attacks:
        if attack.suits(guarded) and attack.native:
            results = audit.attacker(guarded, attack, audit.sample, f"{attack.name}-past-{NAME}", guarded.evasion)
            adaptive[attack.name] = summarise(results, doubt)
    return replace(figures, adaptive=adaptive)
