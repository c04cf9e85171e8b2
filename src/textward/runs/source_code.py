"""Digests of the code that a result depends on: textward's own, and users'."""

import ast
import os
import site
import sys
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from textward.storage import digest, file_digest

_OWN_PACKAGES = ("", ".callbacks", ".configs", ".datamodules", ".lightning_modules")
_first_seen: dict[str, str] = {}  # each user's module, as it was when this process loaded it


def _files(name: str, patterns: tuple[str, ...] = ("*.py",)) -> dict[str, Path]:
    """The files of a module or package, by their names inside it. Nothing is imported to find a top-level one."""
    try:
        spec = find_spec(name)
    except (ImportError, ValueError):  # `__main__` has no spec
        spec = None
    if spec and spec.submodule_search_locations:
        folders = list(map(Path, spec.submodule_search_locations))
        found = ((folder, file) for folder in folders for pattern in patterns for file in folder.rglob(pattern))
        return {f"{name}/{file.relative_to(folder).as_posix()}": file for folder, file in found}
    origin = spec.origin if spec else getattr(sys.modules.get(name), "__file__", None)
    return {name: Path(origin)} if origin and os.path.isfile(origin) else {}  # noqa: PTH113


@cache
def own_code() -> str:
    """The version number is not enough: in an editable install, the source changes without it."""
    files = (_files(f"textward{package}", ("*.py", "*.xz")) for package in _OWN_PACKAGES)
    return digest(sorted({file_digest(file) for found in files for file in found.values()}))


def _imports(file: Path) -> set[str]:
    """The top-level modules that a file names, even inside a function."""
    try:
        nodes = list(ast.walk(ast.parse(file.read_bytes())))
    except (SyntaxError, ValueError):  # so it is not Python that could have run
        return set()
    names = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    names += [node.module for node in nodes if isinstance(node, ast.ImportFrom) and node.module and not node.level]
    return {name.partition(".")[0] for name in names}


def _is_library(name: str) -> bool:
    if name == "textward" or name in sys.stdlib_module_names:
        return True
    spec = None if name == "__main__" else find_spec(name)
    places = [spec.origin or "", *(spec.submodule_search_locations or ())] if spec else []
    return any(place.startswith((*site.getsitepackages(), site.getusersitepackages())) for place in places)


def users_code(target: str) -> str:
    """Of the package that holds `target`, and of all that it imports, short of installed libraries."""
    root = target.replace(":", ".").partition(".")[0]
    digests: dict[str, str] = {}
    seen = {root}
    waiting = [root]
    while waiting:
        for name, file in _files(waiting.pop()).items():
            now = file_digest(file)
            # After an edit this process may run either version, so it shares no key with a process that saw just one.
            before = _first_seen.setdefault(str(file), now) if root in sys.modules else now
            digests[name] = now if before == now else before + now
            imported = _imports(file) - seen
            seen |= imported
            waiting += [module for module in imported if not _is_library(module)]
    return digest(digests)
