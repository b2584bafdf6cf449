"""Settings state their label, unit, range and help once; controls, options and reports read them."""

import dataclasses
import types
import typing
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Literal, TypedDict, TypeVar, Unpack

from medseg_gui.core.errors import UserError

Value = TypeVar("Value")

NOT_GIVEN = "Not given"
_KINDS: dict[type, str] = {
    bool: "yes or no",
    int: "a whole number",
    float: "a number",
    str: "text",
    Path: "a file",
}


class SettingDetails(TypedDict, total=False):
    """The optional fields of `Setting`."""

    unit: str
    limits: tuple[float, float]
    step: float
    logarithmic: bool
    slider: bool
    choices: Mapping[Any, str]
    unset: str
    patterns: str
    group: str
    own: bool
    remembered: bool
    private: bool
    repeats: bool
    applies: Callable[[Any], bool]


@dataclass(frozen=True)
class Setting:
    """One field of a tab's settings: a bool, int, float, str, Literal of texts or Path, or that | None."""

    label: str
    help: str
    unit: str = ""
    limits: tuple[float, float] | None = None
    step: float = 1
    logarithmic: bool = False
    slider: bool = True
    """False for a number that is known and typed, not tuned."""
    choices: Mapping[str, str] | None = None
    """Each value as the command line spells it, with its label in the window."""
    unset: str = "Automatic"
    """What None means."""
    patterns: str = "*"
    """For a file: what the file chooser shows, such as "*.xml *.wsp"."""
    group: str = ""
    """The folding section that holds the control. Main controls have none."""
    own: bool = False
    """A fact about one file, such as its frame rate: never carried over to the next."""
    remembered: bool = False
    """The laboratory's own, such as a limit: the window starts each new workspace with its last value."""
    repeats: bool = False
    """Text that lists things with ";" between them. Its option may be given once for each."""
    private: bool = False
    """Text from inside the file, which may name a patient: it is exported only with identifiers."""
    applies: Callable[[Any], bool] | None = None
    """Whether the setting matters, given all the settings. Otherwise it is hidden."""
    name: str = ""
    kind: type = object
    default: Any = None
    optional: bool = False

    @property
    def option(self) -> str:
        return "--" + self.name.replace("_", "-")

    @property
    def quoted(self) -> str:
        """How a message names it."""
        return f"“{self.label}”"

    @property
    def is_calibration(self) -> bool:
        """A measured fact that files from one instrument share, such as a frame rate or a pixel size."""
        return self.own and self.kind is float and not self.slider

    def is_off(self, value: Any) -> bool:
        """Whether it stands for a step that is not taken unless asked for."""
        return value == self.default and self.describe(value) in ("No", "None", "Off", "Not set")

    def matters(self, settings: "TabSettings") -> bool:
        return self.applies is None or self.applies(settings)

    def check(self, value: Any) -> None:
        if value is None and self.optional:
            return
        if self.choices and not (isinstance(value, str) and value in self.choices):
            raise UserError(f"{self.quoted} must be one of {', '.join(self.choices)}, not {value!r}.")
        accepted = (int, float) if self.kind is float else self.kind
        if not isinstance(value, accepted) or isinstance(value, bool) != (self.kind is bool):
            raise UserError(f"{self.quoted} must be {_KINDS[self.kind]}, not {value!r}.")
        if self.limits and not self.limits[0] <= (number := typing.cast(float, value)) <= self.limits[1]:
            low, high = map(self.spell, self.limits)
            raise UserError(f"{self.quoted} must lie from {low} to {high}, not {self.spell(number)}.")

    def describe(self, value: Any) -> str:
        if value is None:
            return self.unset
        if self.choices:
            return self.choices[value]
        if self.kind is bool:
            return "Yes" if value else "No"
        if self.kind in (int, float):
            return f"{self.spell(value)} {self.unit}".strip()
        return str(value) or "None"

    def spell(self, number: float) -> str:
        """Only a count is grouped, as 1,000 could otherwise be taken for a fraction."""
        return f"{round(number):,}" if self.kind is int else f"{number:.10g}"


@dataclass(frozen=True)
class TabSettings:
    """The base of each tab's settings, which cannot be made with a value that is out of bounds."""

    def __post_init__(self) -> None:
        for each in settings_of(type(self)):
            if (value := getattr(self, each.name)) is not each.default:
                each.check(value)

    def files(self) -> list[Path]:
        return [value for value in vars(self).values() if isinstance(value, Path)]


def setting(default: Value, label: str, help: str, **details: Unpack[SettingDetails]) -> Value:
    """Declare a field of a tab's settings."""
    return dataclasses.field(default=default, metadata={"setting": Setting(label, help, **details)})


def settings_of(settings_type: type[TabSettings]) -> tuple[Setting, ...]:
    return _settings_of(settings_type)  # type: ignore[arg-type]  # mypy takes the class for unhashable.


@cache
def _settings_of(settings_type: type) -> tuple[Setting, ...]:
    hints = typing.get_type_hints(settings_type)
    found = []
    for field in dataclasses.fields(settings_type):
        declared, kind = field.metadata["setting"], hints[field.name]
        optional = typing.get_origin(kind) in (typing.Union, types.UnionType)
        kind = typing.get_args(kind)[0] if optional else kind
        literals = typing.get_args(kind) if typing.get_origin(kind) is Literal else ()
        if set(literals) != set(declared.choices or ()):
            raise TypeError(f"{field.name} must be a Literal of its choices")
        known = {"name": field.name, "kind": str if literals else kind, "default": field.default}
        found.append(dataclasses.replace(declared, optional=optional, **known))
    return tuple(found)
