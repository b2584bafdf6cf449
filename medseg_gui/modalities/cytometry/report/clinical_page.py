"""The one page that is filed, and an optional second on how far the two answers agree."""

from dataclasses import replace

from medseg_gui.core.figure import AGREED, AUTOMATIC, DISPUTED, USER, Figure, Text
from medseg_gui.core.progress import Progress
from medseg_gui.core.report import (
    Block,
    Fields,
    Heading,
    Headline,
    Metric,
    Notice,
    PageBreak,
    Signatures,
    SummaryNotices,
    Table,
)
from medseg_gui.core.signing import standing
from medseg_gui.modalities.cytometry.automatic import cleanup
from medseg_gui.modalities.cytometry.gating.tree import GateTree
from medseg_gui.modalities.cytometry.mrd import course, hashed_sign_off, manual_comparison
from medseg_gui.modalities.cytometry.mrd.assessment import Assessment
from medseg_gui.modalities.cytometry.mrd.backdrops import backdrops
from medseg_gui.modalities.cytometry.mrd.cases import acquired
from medseg_gui.modalities.cytometry.mrd.pipeline import instability
from medseg_gui.modalities.cytometry.pipeline import course_of
from medseg_gui.modalities.cytometry.plots import figures
from medseg_gui.modalities.cytometry.plots.sheet import sheet_of
from medseg_gui.modalities.cytometry.report import mrd_values
from medseg_gui.modalities.cytometry.result import Result
from medseg_gui.modalities.cytometry.settings import METHODS

_PLOTS_IN_ROW, _MARKERS_IN_TABLE = 3, 12
_COLOUR_NAMES = {AGREED: "Green", USER: "Orange", AUTOMATIC: "Blue", DISPUTED: "Pink"}
_KINDS = {"Both": "blasts by both the automatic result and the manual gate"}
_CONTOUR_NAMES = {
    "Diagnosis": "Red contours: the blasts at diagnosis",
    "Normal B": "Violet contours: the library's normal B cells",
}


def blocks(result: Result, assessment: Assessment) -> list[Block]:
    tree, settings = result.tree, result.settings
    statement, *counts, _, _ = mrd_values.metrics(assessment, settings, result.signatures)
    points = course_of(result, Progress())
    unsigned = " (with results that are not signed)" if not all(point.signed for point in points) else ""
    page: list[Block] = [
        _sample(result),
        Headline("Minimal residual disease", statement.text, _origin(result, assessment)),
        Fields(counts, columns=5),
        *_phenotype(result),
        Fields(_quality(tree), columns=4, title="Sample quality"),
        SummaryNotices(),
        *_deciding_plots(result, assessment),
        *([course.figure(points, f"Course{unsigned}")] if len(points) > 1 else []),
        *([Fields([Metric("Comment", result.comment)], columns=1)] if result.comment else []),
        *map(Notice, _history(result)),
        Signatures([(each.name, each.time) for each in result.signatures], ("Signed by", "Countersigned by")),
    ]
    return [*page, *(_agreement_page(result, assessment) if settings.agreement_page else ())]


def _sample(result: Result) -> Fields:
    sample, settings = result.tree.sample, result.settings
    stains = [channel.marker for channel in sample.channels if channel.is_fluorescence and channel.marker]
    facts = {
        "Case": settings.case,
        "Time point": settings.time_point,
        "Tube": settings.tube,
        "Acquired": acquired(sample),
        "Instrument": sample.keywords.get("$CYT", ""),
        "Panel": ", ".join(dict.fromkeys(stains)),
    }
    return Fields([Metric(name, text or None) for name, text in facts.items()], columns=5)


def _origin(result: Result, assessment: Assessment) -> str:
    source, settings = assessment.stated.source, result.settings
    method = f" ({METHODS[settings.method]}, threshold {settings.threshold:g})" if "library" in source else ""
    version = f", in MedSeg {result.frozen.version}" if result.frozen else ""
    return f"From the {source}{method}: {standing(result.signatures)}{version}."


def _phenotype(result: Result) -> list[Table]:
    width = len(result.phenotype[0]) if result.phenotype else 0
    parts = (
        [(row[0], *row[at : at + _MARKERS_IN_TABLE]) for row in result.phenotype]
        for at in range(1, width, _MARKERS_IN_TABLE)
    )
    return [Table("Phenotype", rows[0], rows[1:]) for rows in parts]


def _quality(tree: GateTree) -> list[Metric]:
    names = {cleanup.NUCLEATED: "Nucleated", cleanup.SINGLETS: "Singlets", cleanup.INTACT: "Intact"}
    shares = [Metric(name, tree.percent(key), "%") for key, name in names.items() if key in tree.counts]
    return [
        Metric("Events", len(tree.sample)),
        Metric(
            "Kept by each gate", ", ".join(f"{each.label.lower()} {each.text}" for each in shares) or None
        ),
        Metric("Flow", "unstable" if instability(tree.sample) else "no instability found"),
        Metric("Compensation", tree.panel.compensation.description),
    ]


def _deciding_plots(result: Result, assessment: Assessment) -> list[Block]:
    tree, contoured = result.tree, backdrops(result)
    leading = list(dict.fromkeys(manual_comparison.plots(tree, assessment)))
    colouring = manual_comparison.colouring(tree, assessment, contoured=contoured)
    shown = sheet_of(tree, result.annotations, leading)[:_PLOTS_IN_ROW]
    key = [
        f"{_COLOUR_NAMES[colour]}: {_KINDS.get(name, name.lower())}"
        for name, colour in manual_comparison.legend(assessment).items()
    ]
    key += [_CONTOUR_NAMES[each.name] for each in contoured]
    return [
        *(_small(figures.figure(each, colouring), _PLOTS_IN_ROW) for each in shown),
        Notice(". ".join(key)),
    ]


def _history(result: Result) -> list[str]:
    lines = [each.text for each in result.annotations.ledger.amendments]
    if (earlier := result.annotations.sign_off) and (result.frozen or lines):
        lines.insert(
            0,
            f"Signed earlier by {earlier.name}, {earlier.time}, in MedSeg {hashed_sign_off.VERSION}.",
        )
    return lines


def _agreement_page(result: Result, assessment: Assessment) -> list[Block]:
    tree, agreement = result.tree, mrd_values.agreement(assessment)
    colouring = manual_comparison.colouring(tree, assessment)
    gated = [each for each in sheet_of(tree, result.annotations) if each.gates]
    return [
        PageBreak(),
        Heading("Agreement of the automatic result with the manual gate"),
        Fields(agreement, columns=5) if agreement else Notice("There are not two results to compare."),
        Heading("Gates"),
        *(_small(figures.figure(each, colouring), 4) for each in gated),
    ]


def _small(figure: Figure, columns: int) -> Figure:
    """A lone gate's label becomes the title, and axes name only their marker."""
    labels = [layer.text for layer in figure.layers if isinstance(layer, Text)]
    x, y = (replace(axis, label=axis.label.partition(" · ")[0]) for axis in (figure.x, figure.y))
    if len(labels) == 1:
        figure = replace(
            figure, title=labels[0], layers=[each for each in figure.layers if not isinstance(each, Text)]
        )
    return replace(figure, x=x, y=y, columns=columns, aspect=0.95)
