"""Documents, edits and per-text randomness."""

from textward.text.document import Changes, Document, Edit, Swap, Swaps, apply_edits, as_texts
from textward.text.randomness import text_random

__all__ = ["Changes", "Document", "Edit", "Swap", "Swaps", "apply_edits", "as_texts", "text_random"]
