"""What the three XML formats share: safe parsing, and shapes written as Gating-ML writes them."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException, ElementTree

from medseg_gui.core.errors import UserError
from medseg_gui.formats import sniff
from medseg_gui.modalities.cytometry.gating.gates import Gate, Interval, Matrix, Plot, Polygon, Scale
from medseg_gui.modalities.cytometry.gating.scales import is_valid

FLOWJO_9 = "this is a workspace of FlowJo 9 or earlier. Open it in FlowJo 10, and save it as .wsp."
_MOST_BYTES = 300 * 2**20

Entry = TypeVar("Entry")


class OtherSamples(UserError):
    """A vendor's file holds several samples, and this is not one of them."""


class Unsupported(Exception):
    """Why one gate cannot be imported."""


@dataclass
class Imported:
    """What a gates file holds for one sample."""

    vendor: str = ""
    gates: list[Gate] = field(default_factory=list)
    matrix: Matrix | None = None
    counts: dict[str, int] = field(default_factory=dict)
    """The vendor's own, by gate id."""
    warnings: list[str] = field(default_factory=list)
    per_sample: bool = False
    """Whether the file has a tree for each of several samples."""
    matched: bool = True
    plots: tuple[Plot, ...] | None = None
    """A template's, as are the scales."""
    scales: tuple[tuple[str, Scale], ...] = ()

    @contextmanager
    def attempting(self, name: str) -> Iterator[None]:
        """A gate that cannot be read is named, and the rest are still imported."""
        try:
            yield
        except Unsupported as reason:
            self.warnings.append(f'"{name}" was not imported: {reason}.')
        except (KeyError, IndexError, ValueError, ArithmeticError):
            self.warnings.append(f'"{name}" was not imported: its definition is incomplete.')

    def entry_for(self, matching: Sequence[Entry], every: Sequence[Entry], path: Path) -> Entry:
        """The sample's own entry in a vendor's file, or else the only one there is."""
        self.per_sample, self.matched = len(every) > 1, len(matching) == 1
        if self.matched:
            return matching[0]
        if len(every) != 1:
            raise OtherSamples(
                f"{len(matching) or 'none'} of its {len(every)} gated samples match this file by name and "
                "event count. Open a file that it does hold and export those gates as Gating-ML.",
                path,
            )
        self.warnings.append(
            f"The {self.vendor} file was made for another sample. Check the gates. Its matrix is not used."
        )
        return every[0]


def parse(path: Path) -> Element:
    """With the namespaces taken off every tag and attribute. Entities are refused."""
    if path.stat().st_size > _MOST_BYTES:
        raise UserError(f"it is larger than {_MOST_BYTES // 2**20} MB. Export fewer samples.", path)
    if sniff.head(path, 6) == b"FlowJo" or path.suffix.lower() == ".jo":
        raise UserError(FLOWJO_9, path)
    try:
        root: Element = ElementTree.parse(path).getroot()
    except DefusedXmlException as error:
        raise UserError(
            "it declares XML entities, which MedSeg never expands. Export it again.", path
        ) from error
    except (ParseError, ValueError, LookupError) as error:
        raise UserError("this is not complete XML. Export the gates again.", path) from error
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
        element.attrib = {key.rpartition("}")[2]: value for key, value in element.attrib.items()}
    return root


def child(element: Element, path: str) -> Element:
    found = element.find(path)
    if found is None:
        raise KeyError(path)
    return found


def number(text: str | None) -> float:
    if not math.isfinite(value := float(text or "")):
        raise ValueError(text)
    return value


def numbers(element: Element) -> tuple[float, ...]:
    """The `value` of each child."""
    return tuple(number(each.attrib["value"]) for each in element if each.tag != "custom_info")


def interval(attributes: Mapping[str, str], start: str = "min", end: str = "max") -> Interval:
    low, high = (number(attributes[key]) if key in attributes else None for key in (start, end))
    return low, high


def polygon(points: Sequence[Sequence[float]]) -> Polygon:
    if len(points) < 3:
        raise Unsupported("it has fewer than three corners")
    return Polygon(tuple((float(x), float(y)) for x, y in points))


def checked(scale: Scale) -> Scale:
    if not is_valid(scale):
        raise Unsupported(f"its {scale.kind} scale has impossible parameters")
    return scale
