"""Word-level attacks, and the runner that drives them."""

from textward.attacks.base import Attack
from textward.attacks.queries import Answer, Best, Choice, Claim, Gains, Offers, Scores, Search, Target
from textward.attacks.results import AttackResult, Outcome
from textward.attacks.runner import run_attack

__all__ = [
    "Answer",
    "Attack",
    "AttackResult",
    "Best",
    "Choice",
    "Claim",
    "Gains",
    "Offers",
    "Outcome",
    "Scores",
    "Search",
    "Target",
    "run_attack",
]
