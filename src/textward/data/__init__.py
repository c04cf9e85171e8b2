"""Labelled texts and where they come from."""

from textward.data.split import Split, as_labels

__all__ = ["Split", "as_labels"]
