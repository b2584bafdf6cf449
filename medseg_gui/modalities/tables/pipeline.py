"""Read, answer the user's own questions, screen every pair, and fit the Cepel models to the best."""

import time
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.errors import UserError
from medseg_gui.core.progress import Progress
from medseg_gui.core.stages import stage
from medseg_gui.modalities.tables import published
from medseg_gui.modalities.tables.automatic import constants, ranking, screening
from medseg_gui.modalities.tables.automatic.design import Design, find_design
from medseg_gui.modalities.tables.automatic.families import Kinship, Pair, find_kinship
from medseg_gui.modalities.tables.automatic.follow_up import chosen_level, find_follow_ups, positive_level
from medseg_gui.modalities.tables.column import Column
from medseg_gui.modalities.tables.measures import association, comparison, laboratory, quality, subgroup
from medseg_gui.modalities.tables.measures.survival import Survival, survival_by
from medseg_gui.modalities.tables.readers import workbook
from medseg_gui.modalities.tables.readers.workbook import Workbook
from medseg_gui.modalities.tables.result import Charted, Finding, Result, Topic
from medseg_gui.modalities.tables.settings import Annotations, Dependence, Lasso, Reading, Settings, listed
from medseg_gui.modalities.tables.sheet import Sheet

_SECONDS_BETWEEN_PARTIALS = 0.15
_PREVIEW_FROM_CELLS = 4_000_000
_PREVIEW_CELLS = 100_000
_FOLDED_ROWS = 500  # Fitted for a finding without a card of its own.
_ASKED_P = 0.05  # For the one pair that the user asks about.

_screen = stage(screening.screen)
_associate = stage(association.associate)
_remarks = stage(quality.remarks_on)
_rows_inside = stage(subgroup.rows_inside)


def analyse(book: Workbook, settings: Settings, annotations: Annotations, progress: Progress) -> Result:
    progress.check()
    reading = Reading.of(settings, annotations)
    latest = book.latest
    if latest is None or latest[0] != reading:
        _show_preview(book, settings, annotations, progress)
        latest = book.latest = reading, workbook.read_sheet(book, reading, progress.part(0, 0.5))
    return analyse_sheet(latest[1], settings, annotations, progress.part(0.5, 1))


def analyse_sheet(whole: Sheet, settings: Settings, annotations: Annotations, progress: Progress) -> Result:
    filtered = (settings.where or "").strip() or annotations.subgroup
    sheet = _subgroup(whole, settings.where, annotations.subgroup) if filtered else whole
    focus = None if settings.column is None else sheet.require(settings.column, "Only this column", True)
    survival_columns = settings.time, settings.event, settings.event_value
    design = _design(sheet, settings.design, settings.design_column, *survival_columns)
    screen = _screen(sheet, design, progress.part(0, 0.3))
    passed = (
        np.isfinite(screen.q)
        if settings.method == "published"
        else screen.q <= settings.false_discoveries / 100
    )
    selected = _rows_inside(sheet, annotations.lasso) if annotations.lasso else None
    result = Result(whole, sheet, settings, annotations, design, screen, passed, focus, selected)
    result = _with_findings(_with_answers(result, progress.part(0.3, 0.5)), progress.part(0.5, 0.95))
    notes = _remarks(sheet, progress.part(0.95, 1)) + quality.misfits(
        sheet, (t.lead.fit for t in result.topics)
    )
    return replace(
        result, remarks=tuple(sorted(notes, key=lambda each: each.note.topic in ("Missing", "Not ranked")))
    )


def _show_preview(book: Workbook, settings: Settings, annotations: Annotations, progress: Progress) -> None:
    grid = max(book.grids, key=lambda each: each.height * each.width, default=None)
    if progress.on_partial is None or grid is None or grid.height * grid.width < _PREVIEW_FROM_CELLS:
        return
    rows = max(_PREVIEW_CELLS // grid.width, constants.SCREENED_ROWS)
    if grid.height > 10 * rows:
        quiet = replace(progress, on_update=None, on_partial=None)
        try:
            sample = workbook.read_sheet(book, Reading.of(settings, annotations), quiet, rows)
            result = analyse_sheet(
                sample, replace(settings, charts=min(settings.charts, 6)), annotations, quiet
            )
        except UserError:
            return  # It may be the sample's fault. If not, the whole table will say so.
        progress.partial(lambda: replace(result, preview=True))


@stage
def _subgroup(whole: Sheet, rule: str | None, lassos: tuple[Lasso, ...]) -> Sheet:
    rows = subgroup.rows_where(whole, rule) if rule and rule.strip() else np.ones(whole.rows, bool)
    for lasso in lassos:
        if (inside := subgroup.rows_inside(whole, lasso)) is None:
            raise UserError("the subgroup was drawn on a column that is gone. Choose All rows.", whole.path)
        rows = rows & inside
    if not rows.any():
        raise UserError("no row is in the subgroup. Change or clear “Only rows where”.", whole.path)
    return whole.take(np.flatnonzero(rows))


@stage
def _design(
    sheet: Sheet,
    wanted: Dependence,
    column: str | None,
    time: str | None,
    event: str | None,
    value: str | None,
) -> Design:
    return find_design(sheet, wanted, column, find_follow_ups(sheet, time, event, value))


@stage
def _kinship(screen: screening.Screen) -> Kinship:
    return find_kinship(screen)


@stage
def _fit_pair(
    sheet: Sheet, x: Column, y: Column, over_time: bool, as_published: bool, rows: int
) -> published.DensityFit:
    return published.fit_pair(x, y, over_time, as_published, rows)


@stage
def _fit_groups(sheet: Sheet, columns: tuple[Column, ...]) -> published.DensityFit | None:
    return published.fit_groups(columns)


def _finding(result: Result, first: Column, second: Column, rows: int = published.FITTED_ROWS) -> Finding:
    sheet, as_published = result.sheet, result.settings.method == "published"
    design = Design() if as_published else result.design
    x, y = association.oriented(first, second, design)
    over_time = x is design.time and not x.levels
    modelled = association.oriented(x, y, replace(design, follow_ups=()))
    fit = _fit_pair(sheet, *modelled, over_time, as_published, rows)
    return Finding(fit, _associate(sheet, x, y, design), over_time=over_time, published=as_published)


def _with_findings(result: Result, progress: Progress) -> Result:
    settings, screen = result.settings, result.screen
    alone = settings.method == "published" or len(screen.columns) < 2
    kinship = Kinship({}, list(range(len(screen.columns)))) if alone else _kinship(screen)
    strong = result.passed & (screen.strength >= settings.least_strength)
    likely = result.passed & (screen.strength >= constants.ROUGHNESS * settings.least_strength)
    shown_at = time.monotonic() - 0.7 * _SECONDS_BETWEEN_PARTIALS

    def show(topics: list[Topic]) -> None:
        nonlocal shown_at
        if time.monotonic() - shown_at > _SECONDS_BETWEEN_PARTIALS:
            progress.partial(lambda: replace(result, topics=ranking.best_topics(topics, settings.charts)))
            shown_at = time.monotonic()

    def strong_ones(pairs: list[Pair], rows: int) -> Iterator[Finding]:
        """Takes pairs from the list as it goes."""
        while pairs:
            progress.check()
            pair = pairs.pop(0)
            found = _finding(result, screen.columns[pair[0]], screen.columns[pair[1]], rows)
            strong[pair] = strong[pair[::-1]] = found.strength >= settings.least_strength
            if strong[pair]:
                yield replace(found, q=float(screen.q[pair]), family=kinship.families.get(pair))

    waiting: dict[Topic, list[Pair]] = {}
    cards = ranking.worth_fitting(
        ranking.strongest_first(screen, likely, result.focus), kinship, settings.charts
    )
    for pairs in progress.part(0, 0.7).each(cards, "Fitting models"):
        if lead := next(strong_ones(pairs, published.FITTED_ROWS), None):
            waiting[Topic(lead)] = pairs
            show(list(waiting))
    if groups := _groups(result, strong, kinship):
        waiting[Topic(groups)] = []
    topics, room = list(ranking.best_topics(list(waiting), settings.charts)), constants.MOST_FOLDED
    for place, topic in enumerate(progress.part(0.7, 1).each(topics, "Fitting models")):
        show(topics)
        topics[place] = Topic(topic.lead, tuple(strong_ones(waiting[topic][:room], _FOLDED_ROWS)))
        room -= len(topics[place].folded)
    result = replace(result, topics=tuple(topics))
    listed_pairs = sum(len(finding.columns) == 2 for finding in result.findings)
    weak = (
        []
        if settings.method == "published"
        else ranking.strongest_first(screen, result.passed & ~strong, result.focus)
    )
    return replace(
        result,
        uncharted=len(ranking.strongest_first(screen, strong, result.focus)) - listed_pairs,
        weak=tuple((screen.columns[first], screen.columns[second]) for first, second in weak),
    )


def _groups(result: Result, related: Array, kinship: Kinship) -> Finding | None:
    design, as_published = result.design, result.settings.method == "published"
    columns = ranking.columns_to_group(result.screen, related, kinship, design.time)
    fit = _fit_groups(result.sheet, tuple(column for column in columns if not design.follow_up_in(column)))
    if (
        fit is None
        or fit.strength < result.settings.least_strength
        or result.focus not in (None, *fit.columns)
    ):
        return None
    measured = _associate(result.sheet, *published.most_telling(fit), Design() if as_published else design)
    return Finding(fit, measured, published=as_published)


def _with_answers(result: Result, progress: Progress) -> Result:
    """To the questions that the settings ask."""
    sheet, settings, design = result.sheet, result.settings, result.design
    by = None if settings.by is None else sheet.require(settings.by, "Compare by")
    covariates = tuple(
        c for name in listed(settings.adjust) if (c := sheet.require(name, "Adjust for")) is not by
    )
    if settings.x is not None or settings.y is not None:
        result = replace(result, charted=_charted(result))
    if by:
        result = replace(result, table_one=_table_one(sheet, by, covariates, design, progress))
    if settings.time is not None and settings.event is not None:
        result = replace(result, survival=_survival(sheet, design, by, covariates))
    if settings.marker is not None and settings.truth is not None:
        result = replace(
            result, roc=_roc(sheet, design, settings.marker, settings.truth, settings.truth_value)
        )
    if settings.measured is not None and settings.against is not None:
        result = replace(result, agreement=_agreement(sheet, design, settings.measured, settings.against))
    return result


def _charted(result: Result) -> Charted:
    sheet, settings, screen = result.sheet, result.settings, result.screen
    named = ((settings.x, "Chart across"), (settings.y, "Chart up"))
    first, *others = dict.fromkeys(sheet.require(name, label) for name, label in named if name is not None)
    colour = None if settings.colour is None else sheet.require(settings.colour, "Colour by")
    if not others:
        return Charted(first, None, colour)
    found = _finding(result, first, others[0])
    tests = (found.association.estimate, None if found.association.follow_up else found.association.pooled)
    related = any(test.p < _ASKED_P for test in tests if test)
    if first.ranked and others[0].ranked and not found.published:
        related |= bool(result.passed[screen.columns.index(first), screen.columns.index(others[0])])
    return Charted(first, replace(found, related=related), colour)


@stage
def _table_one(
    sheet: Sheet, by: Column, covariates: tuple[Column, ...], design: Design, progress: Progress
) -> comparison.TableOne:
    if not by.ranked:
        raise UserError(f"{by.name} has one value in these rows. Change or clear “Compare by”.", sheet.path)
    return comparison.compare(sheet.columns, by, covariates, design, progress)


@stage
def _survival(sheet: Sheet, design: Design, by: Column | None, covariates: tuple[Column, ...]) -> Survival:
    if not design.follow_ups[0].known.any():
        raise UserError(
            "no row has both a time and an event. Change “Follow-up time” or “Event”.", sheet.path
        )
    return survival_by(design.follow_ups[0], by, covariates)


@stage
def _roc(sheet: Sheet, design: Design, marker: str, truth: str, value: str | None) -> laboratory.Roc:
    truths = sheet.require(truth, "ROC truth")
    level = chosen_level(sheet, truths, value, "Truth value", positive_level(truths))
    if found := laboratory.roc_of(_numbers(sheet, marker, "ROC marker"), truths, level, design.patient):
        return found
    raise UserError("a ROC curve needs rows with and without the condition. Change “ROC truth”.", sheet.path)


@stage
def _agreement(sheet: Sheet, design: Design, new: str, old: str) -> laboratory.MethodAgreement:
    if found := laboratory.agreement_of(
        _numbers(sheet, new, "New method"), _numbers(sheet, old, "Old method"), design.patient
    ):
        return found
    raise UserError(
        f"agreement needs {laboratory.LEAST_PAIRS} rows with both values, whose differences vary. Change "
        "“New method” or “Old method”.",
        sheet.path,
    )


def _numbers(sheet: Sheet, name: str, setting: str) -> Column:
    column = sheet.require(name, setting)
    if column.kind != "number":
        raise UserError(f"“{setting}” takes a column of numbers, and {column.name} is not one.", sheet.path)
    return column
