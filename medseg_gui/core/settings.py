"""Settings state their label, unit, range and help once; controls, options and reports read them."""

import dataclasses
import typing
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from medseg_gui.core.errors import UserError


@dataclass(frozen=True)
class Setting:
    """One field of a settings dataclass, whose type is bool, int, float, str or Path, or that | None."""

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
    applies: Callable[[Any], bool] | None = None
    """Whether the setting matters, given all the settings. Otherwise it is hidden."""
    name: str = ""
    kind: type = object
    default: Any = None
    optional: bool = False

    @property
    def option(self) -> str:
        return "--" + self.name.replace("_", "-")

    def matters(self, settings: Any) -> bool:
        return self.applies is None or self.applies(settings)

    def check(self, value: Any) -> None:
        if value is None:
            return
        if self.choices and value not in self.choices:
            raise UserError(f"{self.label} ({self.option}) must be one of {', '.join(self.choices)}.")
        if self.limits and not self.limits[0] <= value <= self.limits[1]:
            low, high = self.limits
            raise UserError(f"{self.label} ({self.option}) must lie from {low:g} to {high:g}, not {value:g}.")

    def describe(self, value: Any) -> str:
        if value is None:
            return self.unset
        if self.choices:
            return self.choices[value]
        if self.kind is bool:
            return "Yes" if value else "No"
        return f"{value:g} {self.unit}".strip() if self.kind in (int, float) else str(value) or "None"


def setting(default: Any, label: str, help: str, **details: Any) -> Any:
    """Declare a field of a frozen settings dataclass. `details` are the fields of `Setting`."""
    return dataclasses.field(default=default, metadata={"setting": Setting(label, help, **details)})


@cache
def settings_of(settings_type: type) -> tuple[Setting, ...]:
    hints = typing.get_type_hints(settings_type)
    found = []
    for field in dataclasses.fields(settings_type):
        kinds = typing.get_args(hints[field.name]) or (hints[field.name],)
        known = {"name": field.name, "kind": kinds[0], "default": field.default, "optional": len(kinds) > 1}
        found.append(dataclasses.replace(field.metadata["setting"], **known))
    return tuple(found)


def check_settings(settings: Any) -> None:
    for each in settings_of(type(settings)):  # type: ignore[arg-type]
        each.check(getattr(settings, each.name))


def files_in(settings: Any) -> list[Path]:
    return [value for value in vars(settings).values() if isinstance(value, Path)]
