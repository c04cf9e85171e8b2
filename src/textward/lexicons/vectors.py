"""Pretrained word vectors."""

import zipfile
from collections.abc import Container
from pathlib import Path

import numpy as np

from textward.errors import TextwardError, first_line
from textward.text.scanner import fold


class _Everything:
    def __contains__(self, word: object) -> bool:
        return True


_EVERY_WORD = _Everything()


def read_vectors(path: Path, wanted: Container[str] = _EVERY_WORD) -> dict[str, np.ndarray]:
    """The vectors of the `wanted` words, from GloVe or word2vec text, or an .npz of `words` and `vectors`.

    Of words that differ only in case, the first counts: these files list common words first.
    """
    found: dict[str, np.ndarray] = {}
    for word, vector in (_read_npz if path.suffix.lower() == ".npz" else _read_text)(path, wanted):
        found.setdefault(fold(word), vector)
    if not found:
        raise TextwardError(f"{path} has a vector for none of the words needed. Is it a word-vector file?")
    return found


def _read_npz(path: Path, wanted: Container[str]) -> list[tuple[str, np.ndarray]]:
    try:
        with np.load(path, allow_pickle=False) as arrays:
            pairs = zip(arrays["words"].tolist(), arrays["vectors"].astype(np.float32), strict=True)
            return [(word, vector) for word, vector in pairs if fold(word) in wanted]
    except (KeyError, ValueError, EOFError, zipfile.BadZipFile) as error:
        raise TextwardError(f"{path} must hold the arrays `words` and `vectors` ({first_line(error)}).") from error


def _read_text(path: Path, wanted: Container[str]) -> list[tuple[str, np.ndarray]]:
    pairs: list[tuple[str, np.ndarray]] = []
    width = number = 0
    try:
        with path.open(encoding="utf-8-sig") as lines:
            for number, line in enumerate(lines, 1):  # noqa: B007 (errors name the line)
                fields = line.split()
                if not fields or (not width and len(fields) == 2):  # blank, or word2vec's header
                    continue
                width = width or len(fields) - 1
                if len(fields) <= width:
                    raise ValueError(f"{len(fields) - 1} numbers, not {width}")
                word = " ".join(fields[:-width])  # a few of GloVe's words hold spaces
                if fold(word) in wanted or not pairs:
                    pairs.append((word, np.asarray_chkfinite(fields[-width:], np.float32)))
    except UnicodeDecodeError as error:
        raise TextwardError(f"{path} is not UTF-8 text. Unpack it, or save it as UTF-8.") from error
    except ValueError as error:
        raise TextwardError(
            f"Line {number} of {path} is not a word and its numbers, between spaces ({first_line(error)})."
        ) from error
    return [(word, vector) for word, vector in pairs if fold(word) in wanted]
