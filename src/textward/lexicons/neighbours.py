"""Words' nearest neighbours among counter-fitted vectors (Mrkšić et al., NAACL 2016), or in a user's file."""

import hashlib
import io
import json
import os
import zipfile
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
import torch

from textward.errors import TextwardError, first_line
from textward.lexicons.vectors import read_vectors
from textward.storage import file_digest, replacing
from textward.text.scanner import fold, is_word

# A commit, and then the branch, in case the commit has gone. Either must give the file with this git blob id.
URLS = [
    f"https://raw.githubusercontent.com/nmrksic/counter-fitting/{revision}/word_vectors/counter-fitted-vectors.txt.zip"
    for revision in ("8cf3cf4db1074f2f80ecf728e6af68347c3b3d02", "master")
]
BLOB_ID = "c3b88f0b560b1a695780a8d6090cdbf36e6a7f04"
MOST = 50  # neighbours kept for a word
_LOCAL = ("counter-fitted-vectors.txt", "counterfitted_neighbors.json")  # under TEXTWARD_DATA/lexicons
_ROWS_AT_ONCE = 1024


@dataclass(frozen=True, eq=False)
class Neighbours:
    name: str  # the file, its digest and its depth
    table: dict[str, list[str]]  # nearest first
    cosines: dict[str, np.ndarray] | None  # a neighbour table has none

    def nearest(self, word: str, count: int, min_cosine: float) -> list[str]:
        word = fold(word)
        if self.cosines and word in self.cosines:
            count = min(count, int((self.cosines[word] >= min_cosine).sum()))
        return [found for found in self.table.get(word, ())[:count] if found != word and is_word(found)]


def _cache_folder() -> Path:
    import pooch

    return Path(os.environ.get("TEXTWARD_CACHE") or pooch.os_cache("textward"))


def _counter_fitted() -> Path:
    if root := os.environ.get("TEXTWARD_DATA"):
        paths = [Path(root).expanduser() / "lexicons" / name for name in _LOCAL]
        if found := next(filter(Path.is_file, paths), None):
            return found
        raise TextwardError(f"There is no {paths[0]}. Add lexicon.path=FILE, or unset TEXTWARD_DATA to download it.")
    path = _cache_folder() / BLOB_ID / _LOCAL[0]
    problems = []
    for url in URLS:
        if not path.is_file():
            try:
                _download(url, path)
            except (OSError, ValueError) as error:
                problems.append(first_line(error))
    if not path.is_file():
        raise TextwardError(
            f"Could not download the counter-fitted vectors ({problems[0]}). Fetch and unpack {URLS[-1]}, "
            "then add lexicon.path=FILE."
        )
    return path


def _download(url: str, path: Path) -> None:
    """Nothing is kept unless it is the right file, whole."""
    import pooch

    archive = io.BytesIO()
    pooch.HTTPDownloader(progressbar=True)(url, archive, None)
    contents = archive.getvalue()
    if hashlib.sha1(b"blob %d\0" % len(contents) + contents).hexdigest() != BLOB_ID:
        raise ValueError("the reply was another file")
    with replacing(path) as scratch:
        scratch.write_bytes(zipfile.ZipFile(archive).read(path.name))


def _read_table(path: Path) -> dict[str, list[str]]:
    try:
        stored = json.loads(path.read_bytes())
        table: dict[str, list[str]] = {}
        for word, found in stored.items():
            if not isinstance(found, list) or not all(isinstance(other, str) for other in found):
                raise ValueError(f"the entry for {word!r} is not a list of words")
            table[fold(word.strip())] = list(
                dict.fromkeys([*table.get(fold(word.strip()), ()), *(fold(other.strip()) for other in found)])
            )
        if not any(table.values()):
            raise ValueError("no word has a neighbour")
        return table
    except (ValueError, AttributeError) as error:
        raise TextwardError(
            f'{path} must be a table like {{"good": ["fine", "nice"]}} ({first_line(error)}).'
        ) from error


def _compute(path: Path, cached: Path) -> None:
    vectors = read_vectors(path)
    unit = torch.nn.functional.normalize(torch.from_numpy(np.stack(list(vectors.values()))))
    parts = []
    for start in range(0, len(unit), _ROWS_AT_ONCE):
        cosines = unit[start : start + _ROWS_AT_ONCE] @ unit.T
        cosines.diagonal(start).fill_(-2)
        parts.append(cosines.topk(min(MOST, len(unit) - 1)))
    values, rows = (torch.cat(part).numpy() for part in zip(*parts, strict=True))
    with replacing(cached) as scratch, scratch.open("wb") as file:
        np.savez(
            file, words=np.frombuffer("\n".join(vectors).encode(), np.uint8), rows=rows.astype(np.int32), cosines=values
        )


@lru_cache(maxsize=4)
def _load(path: Path, modified: int, size: int) -> Neighbours:
    contents = file_digest(path)
    if path.suffix.lower() == ".json":
        table = _read_table(path)
        cosines = None
    else:
        cached = _cache_folder() / f"neighbours-{MOST}-{contents}.npz"
        if not cached.exists():
            with torch.autocast("cpu", enabled=False):
                _compute(path, cached)
        with np.load(cached) as arrays:
            words = np.array(arrays["words"].tobytes().decode().split("\n"), object)
            table = dict(zip(words, words[arrays["rows"]].tolist(), strict=True))
            cosines = dict(zip(words, arrays["cosines"], strict=True))
    depth = f"{max(map(len, table.values()))} neighbours" + ("" if cosines else ", no similarities")
    return Neighbours(f"{path.name}@{contents[:8]} ({depth})", table, cosines)


def neighbours(path: Path | None = None) -> Neighbours:
    """From a JSON table of neighbours or a file of word vectors. With no path, from the counter-fitted vectors."""
    path = path.expanduser() if path else _counter_fitted()
    if not path.is_file():
        raise TextwardError(f"There is no lexicon at {path}. Check the path.")
    return _load(path.resolve(), path.stat().st_mtime_ns, path.stat().st_size)
