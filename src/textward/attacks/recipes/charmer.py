"""Charmer."""

import re
import string
from dataclasses import dataclass
from typing import NamedTuple

from textward.attacks.base import Attack
from textward.attacks.queries import Best, Choice, Claim, Scores, Search, Target
from textward.attacks.ties import ranking
from textward.settings import Count
from textward.text import Edit
from textward.threats.sources import AnyText, Source

_PIECE = re.compile(r"\S+\s*")
_POSITIONS_AT_ONCE = 2


class _Position(NamedTuple):
    """A character of a piece, or with a `width` of 0, the gap before it."""

    piece: int
    offset: int
    width: int


@dataclass(frozen=True, kw_only=True)
class Charmer(Attack):
    """Abad Rocamora et al., ICML 2024.

    Each step puts a space in every character's place and in every gap, to find the positions that matter most. At
    those it tries every character of the alphabet, and deletion, and keeps the most harmful edit.

    The paper scores all of a step's edits; here a step ends at the first that fools the model. Its alphabet is that of
    the data set. `max_rate` limits how many words are touched.

    Args:
        max_characters: the most edits, the paper's k.
        positions: how many to try in a step, the paper's n.
    """

    lazy = True
    edits_spans = True

    max_characters: Count = 10
    positions: Count = 20
    alphabet: str = string.ascii_lowercase + string.digits + " !\"$%&'(),-./:;?"

    def own_sources(self) -> list[Source]:
        return [AnyText("characters", f"insert, delete or replace up to {self.max_characters} characters")]

    def search(self, target: Target) -> Search:
        document = target.document
        whole = len(target.words) == len(document.words)
        end = len(document.text) if whole else document.spans[len(target.words)][0]
        pieces = list(_PIECE.finditer(document.text, document.start, end))
        made: dict[int, Edit] = {}  # by piece

        def current(piece: int) -> str:
            return made[piece].new if piece in made else pieces[piece][0]

        def with_edit(position: _Position, character: str) -> dict[int, Edit]:
            piece, offset, width = position
            new = current(piece)[:offset] + character + current(piece)[offset + width :]
            return made | {piece: document.edit(*pieces[piece].span(), new)}

        for _ in range(self.max_characters if pieces else 0):
            positions = [
                _Position(piece, offset, width)
                for piece in (range(len(pieces)) if len(made) < target.max_edits else made)
                for width in (1, 0)
                for offset in range(len(current(piece)) + 1 - width)
            ]
            # Where there already is a space, the test is to delete it.
            tests = [with_edit(at, "" if at.width and current(at.piece)[at.offset] == " " else " ") for at in positions]
            answer = yield Scores([tuple(test.values()) for test in tests])
            leading = [positions[place] for place in ranking(answer.scores)[: self.positions]]

            best: Choice | None = None
            kept = made
            for start in range(0, len(leading), _POSITIONS_AT_ONCE):
                some = leading[start : start + _POSITIONS_AT_ONCE]
                variants = [with_edit(position, character) for position in some for character in ("", *self.alphabet)]
                choice = yield Best([tuple(variant.values()) for variant in variants])
                if choice and choice.met:
                    yield Claim(choice.swaps)
                if choice and (best is None or choice.score > best.score):
                    best = choice
                    kept = variants[choice.place]
            made = kept
