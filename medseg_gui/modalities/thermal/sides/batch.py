"""Left against right for each pair in a batch whose names differ in the side alone."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from medseg_gui.core.progress import Progress
from medseg_gui.core.report import Table
from medseg_gui.core.stages import release
from medseg_gui.modalities.thermal.pipeline import analyse
from medseg_gui.modalities.thermal.readers import load
from medseg_gui.modalities.thermal.result import AnalysedThermogram
from medseg_gui.modalities.thermal.sides.comparison import Contrast
from medseg_gui.modalities.thermal.sides.naming import counterpart, side_in_name
from medseg_gui.modalities.thermal.sides.pairing import WHOLE


@dataclass(frozen=True)
class ComparedPair:
    left: str
    right: str
    """The two samples' labels."""
    contrasts: Sequence[Contrast]
    limit: float
    refusal: str = ""


def named_pairs(analysed: Sequence[AnalysedThermogram], progress: Progress) -> list[ComparedPair]:
    pictures = {each.source.path: each for each in analysed if not each.result.is_recording}
    rights = [path for path in pictures if side_in_name(path) == "right"]
    pairs = []
    for path in progress.each([path for path in pictures if side_in_name(path) == "left"], "Comparing sides"):
        left, other = pictures[path], counterpart(path, rights)
        if (
            other is None
            or left.result.entry.subject.casefold() != pictures[other].result.entry.subject.casefold()
        ):
            continue
        thermogram = load(path, Progress())
        settings = replace(left.inputs.settings, other_side=other, model=None)
        annotations = left.inputs.annotations.beside(settings, {other: pictures[other].inputs}.get)
        result = analyse(thermogram, settings, annotations, Progress())
        contrasts = result.sides.contrasts if result.sides else [Contrast(WHOLE)]
        pairs.append(
            ComparedPair(
                left.label, pictures[other].label, contrasts, settings.limit, result.why_no_asymmetry
            )
        )
        release(thermogram)
    return pairs


def pairs_table(pairs: Sequence[ComparedPair]) -> Table:
    columns = ["Left", "Right", "Region", "Left °C", "Right °C", "Difference °C", "Spot °C", "At the limit"]
    rows = [
        [
            pair.left,
            pair.right,
            c.name,
            c.this,
            c.other,
            c.difference,
            c.spot,
            pair.refusal or c.reaches(pair.limit),
        ]
        for pair in pairs
        for c in pair.contrasts
    ]
    return Table("Left against right", columns, rows)
