"""Opens a user's text file, whatever its encoding and line ends."""

import gzip
import sys
import zlib
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from textward.data.table import Layout
from textward.errors import TextwardError, first_line

Lines = Callable[[], Iterator[str]]  # reads a file from its start

_WESTERN = "windows-1252"


def kind_of(path: Path) -> str:
    """The file's suffix, less any `.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _open(path: Path, mode: str, encoding: str | None = None) -> Any:
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    return opener(path, mode, encoding=encoding)


def _encoding_of(path: Path) -> str:
    """That of a byte-order mark, or else UTF-8 if the whole file is valid as that, or else Windows-1252."""
    from bs4 import UnicodeDammit

    with _open(path, "rb") as file:
        found = UnicodeDammit(file.read() or b" ", user_encodings=["utf-8", _WESTERN])
    # Past those it would guess, and a wrong guess garbles text in silence.
    return found.original_encoding if len(found.tried_encodings) <= 2 and found.original_encoding else "utf-8"


def text_lines(path: Path, layout: Layout) -> Lines:
    """The file's lines, with every kind of line end as a newline."""
    mend = "Save it as UTF-8" + ("" if layout.prefix is None else f", or name its {layout.prefix}encoding")
    encoding = layout.encoding

    def lines() -> Iterator[str]:
        nonlocal encoding
        try:
            if not encoding:
                encoding = _encoding_of(path)
                if encoding == _WESTERN:
                    print(
                        f"{path} is not UTF-8, so it is read as Windows-1252. Is that wrong? {mend}.", file=sys.stderr
                    )
            with _open(path, "rt", encoding) as file:
                for line in islice(file, 1):
                    if "\0" in line:
                        raise UnicodeError("it holds zero bytes")
                    yield line.removeprefix("\ufeff")
                yield from file
        except (UnicodeError, LookupError) as error:
            tried = layout.encoding or "UTF-8, Windows-1252 or UTF-16 with a byte-order mark"
            raise TextwardError(f"{path} is not text in {tried}. {mend}.") from error
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise TextwardError(f"{path} is damaged ({first_line(error)}). Copy it again.") from error

    return lines
