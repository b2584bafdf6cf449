"""Numbers as people type them, in the window and on the command line."""

import re
from contextlib import suppress

from medseg_gui.core.errors import UserError
from medseg_gui.core.settings import Setting

_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}(?P<mark>[,. '’])\d{3}((?P=mark)\d{3})*(?P<rest>[.,]\d*)?")


def read_typed(text: str, setting: Setting) -> float:
    """The one value of the setting that the text can mean.

    Thousands may be grouped, as MedSeg prints them, and the decimal mark may be a comma. Text that could
    be meant either way, such as 1,234 for a frame rate, is refused.
    """
    typed = " ".join(text.replace("−", "-").split()).removesuffix(setting.unit).strip()
    readings = _readings(typed, whole=setting.kind is int)
    if not readings:
        kind = "a whole number" if setting.kind is int else "a number"
        raise UserError(f"{setting.quoted} must be {kind}, not {text.strip()!r}.")
    low, high = setting.limits or (min(readings), max(readings))
    if len(possible := [value for value in readings if low <= value <= high]) > 1:
        meanings = " or ".join(f"{value:.10g}" for value in possible)
        raise UserError(f"{setting.quoted}: {typed} could mean {meanings}. Type the one that you mean.")
    value = (possible or readings)[0]
    setting.check(value)
    return value


def _readings(typed: str, whole: bool) -> list[float]:
    spellings = [typed.replace(",", ".")]
    if grouped := _GROUPED.fullmatch(typed):
        mark, rest = grouped["mark"], grouped["rest"] or ""
        ungrouped = [] if rest.startswith(mark) else [typed.replace(mark, "").replace(",", ".")]
        if whole and mark == ",":
            spellings = ungrouped  # As MedSeg prints a count.
        elif whole or mark != "." or typed.count(".") > 1 or rest:
            spellings = [*ungrouped, *spellings]  # A single point in a fraction is as MedSeg prints it.
    values = []
    for spelling in spellings:
        with suppress(ValueError):
            values.append(float(spelling))
    return [int(value) for value in values if value.is_integer()] if whole else values
