"""What an attacker may do: sources of edits, constraints and caps."""

from textward.threats.threat import Threat

__all__ = ["Threat"]
