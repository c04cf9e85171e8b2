"""Frozen, checked descriptions of jobs. A spec's hash is its job's key."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, fields
from importlib.resources import files
from pathlib import Path
from typing import Any, Self

from textward.errors import TextwardError, unknown
from textward.runs.keys import content_key, incidental, keyed_fields
from textward.settings import Component, Natural, import_class
from textward.storage import Json

CONFIGS = Path(str(files("textward.configs")))


def choices(group: str) -> list[str]:
    return sorted(file.stem for file in (CONFIGS / group).glob("*.yaml"))


@dataclass(frozen=True)
class Request:
    """One job's options, not yet checked."""

    config: Json
    choices: Mapping[str, str] = field(default_factory=dict)  # the file chosen in each group
    several: bool = False  # whether it is one of a sweep or a study


def group(read: Callable[[Request], Any]) -> Any:
    """A field for a config group, such as `attack`, which `read` checks."""
    return field(metadata={"read": read})


def derived(read: Callable[[Request], Any]) -> Any:
    """A field that says how a job was asked for. Users do not set it, and it changes no result."""
    return field(metadata={"read": read, "derived": True, "incidental": True})


def component[T](request: Request, name: str, base: type[T], supplied: Collection[str] = ()) -> Component[T] | None:
    """The class that a group's `_target_` names, with the group's settings. None for an empty group."""
    settings = dict(request.config[name])
    if not settings:
        return None
    if "_target_" not in settings:
        raise TextwardError(f"The chosen {name} has no setting '{next(iter(settings))}'. Choose another {name}=.")
    return Component.of(import_class(settings.pop("_target_"), base), settings, f"{name}.", supplied)


@dataclass(frozen=True, kw_only=True)
class Spec:
    """A subclass's fields are a verb's options, and its docstring's `Args` are their help."""

    @classmethod
    def of(cls, request: Request) -> Self:
        names = [part.name for part in fields(cls) if "derived" not in part.metadata]
        for name in request.config:
            if name not in names:
                raise unknown("option", name, names)
        readers = {part.name: part.metadata["read"] for part in fields(cls) if "read" in part.metadata}
        given = {name: value for name, value in request.config.items() if name not in readers}
        options = Component.of(cls, given, "", supplied=readers)
        return options.make(**{name: read(request) for name, read in readers.items()})

    def options(self) -> dict[str, object]:
        return {part.name: getattr(self, part.name) for part in fields(self) if "derived" not in part.metadata}

    def key(self, **inputs: object) -> str:
        """A hash of every field but the incidental ones. `inputs` are what was loaded, in place of its name."""
        return content_key(keyed_fields(self) | inputs)


@dataclass(frozen=True, kw_only=True)
class FilterSpec(Spec):
    """Makes the model a filter.

    Args:
        positive: the one class that matters, as in positive=toxic. A multi-label model needs it.
        threshold: the score from which a text is of that class. None: 0.5, or the checkpoint's own.
    """

    positive: str | None = None
    threshold: float | None = None


@dataclass(frozen=True, kw_only=True)
class JobSpec(Spec):
    """What every job with a run folder takes.

    Args:
        seed: seeds all that is random.
        output_dir: where results go. None: runs/<name>-<hash>.
        cache_dir: where plain models, pools and attacks on victims are kept for other runs.
    """

    seed: Natural = 0
    output_dir: Path | None = incidental(None)
    cache_dir: Path = incidental(Path("runs/cache"))
    several: bool = derived(lambda request: request.several)
