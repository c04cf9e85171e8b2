"""Word-level attacks, and the runner that drives them."""

from textward.attacks.base import Answer, Attack, Claim, Gains, Scores, Search, Target
from textward.attacks.results import AttackResult, Outcome
from textward.attacks.runner import run_attack

__all__ = ["Answer", "Attack", "AttackResult", "Claim", "Gains", "Outcome", "Scores", "Search", "Target", "run_attack"]
