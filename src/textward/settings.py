"""Finds classes by name and checks users' settings against their constructors.

A constructor's signature is the one place for a setting's name, type, range and default.
"""

import dataclasses
import inspect
import pkgutil
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cache
from importlib import import_module
from typing import Annotated, Any, ClassVar, Self, get_type_hints

from pydantic import BeforeValidator, ConfigDict, Field, TypeAdapter, ValidationError

from textward.errors import TextwardError, first_line, unknown
from textward.storage import Json


def _not_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("give a number")
    return value


_NUMBER = BeforeValidator(_not_boolean)
Share = Annotated[float, Field(ge=0, le=1), _NUMBER]
PositiveShare = Annotated[float, Field(gt=0, le=1), _NUMBER]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False), _NUMBER]
Count = Annotated[int, Field(ge=1), _NUMBER]
Natural = Annotated[int, Field(ge=0, lt=2**32), _NUMBER]

# A name, several names, or a mapping of settings with `name` or `_target_` among them.
Selection = str | Sequence[str] | Mapping[str, Any]


@cache
def _hints(cls: type) -> dict[str, Any]:
    annotated = cls if dataclasses.is_dataclass(cls) else inspect.getattr_static(cls, "__init__")
    return get_type_hints(annotated, include_extras=True)


@cache
def _adapter(cls: type, name: str) -> TypeAdapter[Any]:
    hint = _hints(cls).get(name, Any)
    return TypeAdapter(hint, config=ConfigDict(arbitrary_types_allowed=True, coerce_numbers_to_str=True))


def checked(cls: type, name: str, value: Any, prefix: str = "") -> Any:
    """`value` as the type that `cls` declares for `name`."""
    try:
        return _adapter(cls, name).validate_python(value)
    except ValidationError as error:
        reasons = dict.fromkeys(e["msg"].removeprefix("Value error, ") for e in error.errors())
        raise TextwardError(f"Bad value {prefix}{name}={value!r}. {'; or '.join(reasons)}.") from None


@dataclasses.dataclass(frozen=True)
class Component[T]:
    """A class with its checked settings, defaults filled in, ready to be made."""

    cls: type[T]
    settings: dict[str, Any]

    @classmethod
    def of(cls, target: type[T], given: Mapping[str, Any], prefix: str, supplied: Collection[str] = ()) -> Self:
        """Check `given`. The arguments in `supplied` come later, from the caller of `make`."""
        parameters = {
            name: parameter
            for name, parameter in inspect.signature(target).parameters.items()
            if name not in supplied and parameter.kind not in (parameter.VAR_KEYWORD, parameter.VAR_POSITIONAL)
        }
        for name in given:
            if name not in parameters:
                raise unknown("option", f"{prefix}{name}", (f"{prefix}{known}" for known in parameters))
        settings = {}
        for name, parameter in parameters.items():
            if name in given:
                settings[name] = checked(target, name, given[name], prefix)
            elif parameter.default is parameter.empty:
                raise TextwardError(f"The option {prefix}{name} is needed. Add {prefix}{name}=...")
            else:
                settings[name] = parameter.default
        return cls(target, settings)

    def require(self, name: str) -> None:
        """`make` would leave out an argument that the constructor does not take."""
        if name not in inspect.signature(self.cls).parameters:
            raise TextwardError(f"This run needs the constructor of {self.cls.__name__} to take `{name}`. Add it.")

    def make(self, **supplied: Any) -> T:
        """An instance, given those of `supplied` that its constructor takes."""
        takes = inspect.signature(self.cls).parameters
        return self.cls(**self.settings | {name: value for name, value in supplied.items() if name in takes})

    def describe(self) -> Json:
        if issubclass(self.cls, Method) and self.cls.__module__.startswith("textward."):
            return {"name": self.cls.name, **self.settings}
        return {"_target_": f"{self.cls.__module__}.{self.cls.__qualname__}", **self.settings}


def read_options(arguments: Iterable[str]) -> dict[str, str]:
    """Options written as `name=value`."""
    options = {}
    for argument in arguments:
        key, equals, value = argument.lstrip("+").partition("=")
        if not equals or not re.fullmatch(r"[\w./]+", key, re.ASCII):
            raise TextwardError(f"Cannot read '{argument}'. Write options as name=value, as in defense.trr=0.25.")
        options[key] = value
    return options


def import_class[T](target: str, base: type[T]) -> type[T]:
    try:
        found = pkgutil.resolve_name(target)
    except (ImportError, AttributeError, ValueError) as error:
        raise TextwardError(
            f"Cannot import _target_={target} ({first_line(error)}). Give module.Class, with the module "
            "installed or in the current folder."
        ) from error
    if not (isinstance(found, type) and issubclass(found, base)):
        raise TextwardError(f"_target_={target} must be a subclass of {base.__module__}.{base.__name__}.")
    return found


class Method:
    """Base of attacks, detectors and defenses: dataclasses whose fields are their settings."""

    name: ClassVar[str]
    folders: ClassVar[tuple[str, ...]]  # the packages that hold the built-in methods of this kind
    supplied: ClassVar[tuple[str, ...]] = ()  # fields that are not settings

    def __init_subclass__(cls) -> None:
        cls.name = vars(cls).get("name", cls.__name__.lower())

    def __post_init__(self) -> None:
        for name, value in self.settings().items():
            object.__setattr__(self, name, checked(type(self), name, value))

    def settings(self) -> dict[str, Any]:
        return {n: getattr(self, n) for n in inspect.signature(type(self)).parameters if n not in self.supplied}

    def describe(self) -> Json:
        return Component(type(self), self.settings()).describe()

    def identity(self) -> Json:
        """All that decides this method's results."""
        return self.describe()

    @classmethod
    def built_in(cls) -> dict[str, type[Self]]:
        """The methods of this kind, by name: every subclass in its `folders`."""
        modules = []
        for folder in cls.folders:
            modules += [
                import_module(f"{folder}.{file.name}") for file in pkgutil.iter_modules(import_module(folder).__path__)
            ]
        classes = (member for module in modules for _, member in inspect.getmembers(module, inspect.isclass))
        return {c.name: c for c in classes if issubclass(c, cls) and c is not cls and not vars(c).get("abstract")}

    @classmethod
    def choose(cls, spec: Selection, prefix: str = "", **defaults: Any) -> list[Component[Self]]:
        """The methods that `spec` names. Each takes the settings that it has; one that none has is an error."""
        given = dict(spec) if isinstance(spec, Mapping) else {"name": spec}
        names = given.pop("name", None)
        target = given.pop("_target_", None)
        if target:
            classes = [import_class(str(target), cls)]
        elif names is None:
            raise TextwardError(f"Say which {cls.name} these settings are for, with {prefix}name=NAME.")
        else:
            known = cls.built_in()
            names = list(dict.fromkeys(map(str, names))) if isinstance(names, list | tuple) else [str(names)]
            if strangers := [name for name in names if name not in known]:
                raise unknown(cls.name, strangers[0], known)
            classes = [known[name] for name in names]
        takes = {found: inspect.signature(found).parameters.keys() - set(cls.supplied) for found in classes}
        options = set().union(*takes.values())
        if strangers := [name for name in given if name not in options]:
            raise unknown("option", prefix + strangers[0], (prefix + option for option in options))
        return [
            Component.of(found, {k: v for k, v in (defaults | given).items() if k in own}, prefix, cls.supplied)
            for found, own in takes.items()
        ]

    @classmethod
    def choose_one(cls, spec: Selection, prefix: str = "", **defaults: Any) -> Component[Self]:
        chosen = cls.choose(spec, prefix, **defaults)
        if len(chosen) != 1:
            raise TextwardError(f"Name one {cls.name} here, not {len(chosen)}, as in {prefix.rstrip('.')}=NAME.")
        return chosen[0]
