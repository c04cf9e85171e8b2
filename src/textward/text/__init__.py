"""Documents, edits and per-text randomness."""

from textward.text.document import Document, Edit, Swap, Swaps, apply_edits, as_texts
from textward.text.randomness import text_random

__all__ = ["Document", "Edit", "Swap", "Swaps", "apply_edits", "as_texts", "text_random"]
