"""Labelled texts and where they come from."""

from textward.data.split import Example, Split, as_labels

__all__ = ["Example", "Split", "as_labels"]
