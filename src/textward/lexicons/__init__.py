"""Synonym tables."""

from textward.lexicons.wordnet import WordNet, wordnet

__all__ = ["WordNet", "wordnet"]
