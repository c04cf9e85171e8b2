"""The error that users can mend."""

from collections.abc import Iterable
from difflib import get_close_matches


class TextwardError(ValueError):
    """Bad input or settings. The message names the cause and the mend; commands print it alone."""


def unknown(kind: str, name: str, choices: Iterable[str]) -> TextwardError:
    """The error for a mistyped name."""
    choices = sorted(choices)
    close = get_close_matches(name, choices, n=1)
    guess = f" Did you mean '{close[0]}'?" if close else ""
    listing = f" Choose from: {', '.join(choices)}." if 0 < len(choices) <= 24 else ""
    return TextwardError(f"Unknown {kind} '{name}'.{guess}{listing}")


def first_line(error: BaseException) -> str:
    """The gist of a library's error, to quote in one of ours."""
    return str(error).strip().partition("\n")[0][:300] or type(error).__name__
