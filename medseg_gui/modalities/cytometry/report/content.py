"""One sample's summary, report and files."""

import zipfile
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.report import (
    Block,
    Fields,
    Heading,
    Metric,
    Notice,
    Report,
    ReportOptions,
    Summary,
    SummaryNotices,
    Table,
)
from medseg_gui.modalities.cytometry.exchange.fcs_writer import write_fcs
from medseg_gui.modalities.cytometry.exchange.gatingml_writer import write_gatingml
from medseg_gui.modalities.cytometry.gating.compensation import NO_MATRIX, comp_keyword
from medseg_gui.modalities.cytometry.gating.gates import ROOT, STEADY, Matrix
from medseg_gui.modalities.cytometry.gating.populations import named
from medseg_gui.modalities.cytometry.gating.tree import ALL_EVENTS, GateTree
from medseg_gui.modalities.cytometry.measures import ReportedNumber
from medseg_gui.modalities.cytometry.mrd.cases import acquired
from medseg_gui.modalities.cytometry.plots import figures
from medseg_gui.modalities.cytometry.plots.sheet import sheet_of
from medseg_gui.modalities.cytometry.readers import EventFile
from medseg_gui.modalities.cytometry.report import clinical_page, mrd_values, numbers
from medseg_gui.modalities.cytometry.result import Result


def summarise(result: Result) -> Summary:
    tree = result.tree
    metrics = [Metric("Events", len(tree.sample)), Metric("Compensation", compensation_text(tree))]
    if result.mrd is None:
        metrics[:0] = numbers.metrics(_numbers(result))
        return Summary(
            [Metric("MRD", None)] if result.settings.measures_mrd else metrics, notices=_notices(result)
        )
    stated = mrd_values.metrics(result.mrd, result.settings, result.signatures)
    settings = result.settings
    case = [Metric("Case", ", ".join(filter(None, (settings.case, settings.time_point, settings.tube))))]
    return Summary(
        [*stated, *(case if settings.case else ()), *metrics],
        mrd_values.agreement(result.mrd),
        _notices(result),
    )


def _numbers(result: Result) -> list[ReportedNumber]:
    return numbers.wanted(result.numbers, result.settings)


def compensation_text(tree: GateTree) -> str:
    """Which matrix applies."""
    compensation = tree.panel.compensation
    gates_own = compensation.enabled and any(
        isinstance(dimension.matrix, Matrix) for gate in tree.gates for dimension in gate.dimensions
    )
    return (
        f"{compensation.description}; imported gates use their own" if gates_own else compensation.description
    )


def report(data: EventFile, result: Result, options: ReportOptions) -> Report:
    tree, settings = result.tree, result.settings
    files: dict[str, Callable[[Path], object]] = {}
    tables = {"populations": statistics(result)}
    if measured := _numbers(result):
        tables["statistics"] = numbers.table(measured, rounded=False)
    arrays: dict[str, Callable[[], Array]] = {"events": partial(_compensated, tree)}
    arrays |= {
        f"/{each.path}": partial(tree.members, key) for key, each in tree.populations.items() if each.step
    }
    if tree.populations:
        files["gates.gatingml.xml"] = partial(write_gatingml, tree)
    if settings.membership:
        files["membership.npz"] = partial(_write_membership, tree)
    if settings.population:
        identity = named(tree.populations, settings.population).gate.id
        files["population.fcs"] = partial(write_population, tree, identity, options.identifiers)
    if (mrd := result.mrd) is None:
        blocks = [*_results(result), *sheet_blocks(result)] if options.illustrated else []
        title = tree.layout.title or "Flow cytometry"
        return Report(
            title, summarise(result), blocks, _values(result), files, tables, arrays, composed=bool(measured)
        )
    files["blasts.npy"] = lambda path: np.save(path, mrd.stated.blasts)
    arrays["blasts"] = lambda: mrd.stated.blasts
    values = {**_values(result), "mrd": mrd_values.values(result, mrd, options.label)}
    blocks = clinical_page.blocks(result, mrd) if options.illustrated else []
    whole = Report(
        "Residual disease", summarise(result), blocks, values, files, tables, arrays, composed=True
    )
    if result.frozen is None:
        return whole
    signed = result.frozen.outcome
    hashes = {name: f"SHA-256 {digest}" for name, digest in signed.files.items()}
    return replace(whole, frozen_settings={**signed.settings, **hashes})


def _compensated(tree: GateTree) -> Array:
    return np.stack([tree.panel.values(channel.name) for channel in tree.sample.channels], axis=1)


def sheet_blocks(result: Result) -> list[Block]:
    layout, colouring = result.tree.layout, figures.Colouring.by_population(result.tree)
    plots = [figures.figure(placed, colouring) for placed in sheet_of(result.tree, result.annotations)]
    sheet: list[Block] = [Heading("Plots"), *plots] if layout.report_plots and plots else []
    return [
        *sheet,
        *([statistics(result, medians=False)] if layout.report_populations else []),
        *_median_table(result),
    ]


def _results(result: Result) -> list[Block]:
    """The head of a laboratory's report: the sample, its numbers, and what to know about them."""
    if not (measured := _numbers(result)):
        return []
    sample, settings = result.tree.sample, result.settings
    facts = [
        Metric("Acquired", acquired(sample) or None),
        Metric("Instrument", sample.keywords.get("$CYT")),
        Metric("Events", len(sample)),
        Metric("Compensation", compensation_text(result.tree)),
    ]
    bases = {
        "beads": f"{settings.beads or 0:g} beads per µL",
        "volume": f"the file's volume, at a dilution of {settings.dilution:g}",
        "blood": f"a blood count of {settings.blood_count or 0:,} per µL",
    }
    if result.volume.microlitres:
        facts.append(Metric("Cells per µL from", bases[settings.counting]))
    return [Fields(facts), numbers.table(measured, rounded=True), SummaryNotices()]


def statistics(result: Result, medians: bool = True) -> Table:
    tree = result.tree
    vendor = [f"{tree.imported.vendor} count"] if tree.imported.counts else []
    channels = tree.sample.channels if medians and result.medians else ()
    absolute = ["Per µL"] if result.volume.microlitres else []
    adjusted = ["Adjusted"] if tree.adjustments else []
    rows: list[list[Any]] = []
    for identity in (ROOT, *tree.populations):
        rows.append(
            [
                tree.populations[identity].path if identity else ALL_EVENTS,
                tree.counts.get(identity),
                tree.percent(identity) if identity else None,
                tree.percent(identity, of=ROOT),
                *(result.volume.per_microlitre(tree.counts.get(identity)) for _ in absolute),
                *(tree.imported.counts.get(identity) for _ in vendor),
                *(
                    result.medians[identity][row] if identity in result.medians else None
                    for row in range(len(channels))
                ),
                *(tree.adjustments.get(identity, "") for _ in adjusted),
            ]
        )
    columns = ["Population", "Count", "% of parent", "% of total", *absolute, *vendor]
    return Table(
        "Populations",
        [*columns, *(f"Median {channel.title}" for channel in channels), *adjusted],
        rows,
        digits=3,
    )


def write_population(tree: GateTree, identity: str, identifiers: bool, path: Path) -> None:
    matrix = tree.panel.compensation.applied or tree.sample.matrix
    write_fcs(tree.sample, tree.members(identity), matrix, identifiers, path)


def _median_table(result: Result) -> list[Table]:
    """In groups of channels that fit across a page."""
    tree, tables = result.tree, []
    for start in range(0, len(tree.sample.channels) if result.medians else 0, 6):
        titles = [channel.marker or channel.name for channel in tree.sample.channels[start : start + 6]]
        rows = [
            [tree.name(identity), *values[start : start + 6]] for identity, values in result.medians.items()
        ]
        tables.append(Table("Medians", ["Population", *titles], rows, digits=1))
    return tables


def _notices(result: Result) -> list[Notice]:
    tree, settings = result.tree, result.settings
    notices = [*(result.mrd.notices if result.mrd else ()), *tree.sample.notices, *tree.notices()]
    notices += numbers.notices(_numbers(result))
    if (why := result.volume.problem) and all(each.problem != why for each in result.numbers):
        notices.append(Notice(f"No cells per µL: {why}.", "warning"))
    if STEADY in tree.counts and (dropped := len(tree.sample) - tree.counts[STEADY]):
        notices.append(Notice(f"The time gate drops {100 * dropped / len(tree.sample):.1f} % of the events."))
    notices[:0] = [Notice(text, "warning") for text in result.remarks]
    if (compensation := tree.panel.compensation).problem:
        text = f"Not compensated: {compensation.source} {compensation.problem}. Correct or replace it."
        notices.insert(0, Notice(text, "error"))
    if settings.compensation and tree.imported.matrix and settings.compensate:
        notices.append(
            Notice("The CSV's matrix is not used: imported gates keep their workspace's.", "warning")
        )
    if compensation.source == NO_MATRIX and comp_keyword(tree.sample):
        text = "The file has a $COMP matrix. If the instrument has not applied it, choose “Apply $COMP”."
        notices.append(Notice(text, "warning"))
    if result.data_sets > 1:
        text = f"This is data set {settings.data_set} of {result.data_sets}. “Data set” chooses another."
        notices.append(Notice(text))
    return notices


def _values(result: Result) -> dict[str, Any]:
    tree = result.tree
    names = [channel.name for channel in tree.sample.channels]
    populations = []
    for identity, each in tree.populations.items():
        entry: dict[str, Any] = {
            "name": each.gate.name,
            "path": each.path,
            "count": tree.counts.get(identity),
            "percent_of_parent": tree.percent(identity),
            "percent_of_total": tree.percent(identity, of=ROOT),
        }
        if result.volume.microlitres:
            entry["per_microlitre"] = result.volume.per_microlitre(tree.counts.get(identity))
        if identity in tree.imported.counts:
            entry["vendor_count"] = tree.imported.counts[identity]
        if identity in tree.adjustments:
            entry["adjusted"] = tree.adjustments[identity]
        if identity in result.medians:
            entry["medians"] = dict(zip(names, result.medians[identity].tolist(), strict=True))
        populations.append(entry | ({"problem": each.problem} if each.problem else {}))
    return {
        "events": len(tree.sample),
        "channels": [
            {"name": channel.name, "marker": channel.marker, "stored_mean": channel.stored_mean}
            for channel in tree.sample.channels
        ],
        "populations": populations,
        "compensation": compensation_text(tree),
        "data_sets": result.data_sets,
    } | ({"statistics": numbers.values(_numbers(result))} if result.numbers else {})


def _write_membership(tree: GateTree, path: Path) -> None:
    """Not by `np.savez`, whose own arguments a gate could be named after."""
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for identity, each in tree.populations.items():
            if each.step:
                with archive.open(f"{each.path}.npy", "w", force_zip64=True) as stream:
                    np.save(stream, tree.members(identity))
