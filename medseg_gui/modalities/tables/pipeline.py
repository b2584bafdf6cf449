"""Read, screen every pair, and fit the Cepel models to the most promising."""

import time
from dataclasses import dataclass, replace

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.errors import UserError
from medseg_gui.core.progress import Progress
from medseg_gui.modalities.tables.automatic.screening import Screen, screen
from medseg_gui.modalities.tables.measures.quality import Remark, misfits, remarks
from medseg_gui.modalities.tables.measures.selection import rows_inside
from medseg_gui.modalities.tables.published import Finding, fit_groups, fit_pair
from medseg_gui.modalities.tables.readers.columns import Column
from medseg_gui.modalities.tables.readers.workbook import Sheet, Workbook, read_sheet
from medseg_gui.modalities.tables.settings import Annotations, Settings

_GROUPED_COLUMNS = 12
_SECONDS_BETWEEN_PARTIALS = 0.15


@dataclass(frozen=True, eq=False)
class Result:
    sheet: Sheet
    settings: Settings
    screen: Screen
    related: Array
    """For each pair of the screen's columns: whether it passed the test and is strong enough."""
    focus: Column | None
    selected: Array | None
    findings: tuple[Finding, ...] = ()
    remarks: tuple[Remark, ...] = ()
    uncharted: int = 0
    """Pairs that passed the screen, beyond those with a chart."""


def analyse(book: Workbook, settings: Settings, annotations: Annotations, progress: Progress) -> Result:
    progress.check()
    sheet = read_sheet(book, settings, annotations.kinds, progress.part(0, 0.5))
    focus = sheet.named(settings.column)
    if settings.column is not None and focus is None:
        raise UserError(f"no column is named {settings.column}. Clear “Only this column”.", book.path)
    screened, published = screen(sheet, progress.part(0.5, 0.8)), settings.method == "published"
    passed = np.isfinite(screened.q) if published else screened.q <= settings.false_discoveries / 100
    selected = rows_inside(sheet, annotations.lasso) if annotations.lasso else None
    related = passed & (screened.strength >= settings.least_strength)
    result = Result(sheet, settings, screened, related, focus, selected)
    # The screen's strength is rough, so more pairs are fitted than will be shown.
    pairs = _strongest_first(screened, passed & (screened.strength >= 0.7 * settings.least_strength), focus)
    fitted = pairs[: settings.charts + max(12, settings.charts // 2)]
    found: list[Finding] = []

    def keep(finding: Finding | None) -> bool:
        if (
            finding
            and finding.strength >= settings.least_strength
            and (not focus or focus in finding.columns)
        ):
            found.append(finding)
            found.sort(key=lambda each: -each.best.gain)
            return True
        return False

    shown_at = time.monotonic() - 0.7 * _SECONDS_BETWEEN_PARTIALS
    for first, second in progress.part(0.8, 0.95).each(fitted, "Fitting models"):
        columns = screened.columns[first], screened.columns[second]
        kept = keep(fit_pair(sheet, *columns, screened.design.time, published))
        related[first, second] = related[second, first] = kept
        if found and time.monotonic() - shown_at > _SECONDS_BETWEEN_PARTIALS:
            progress.partial(lambda: replace(result, findings=tuple(found[: settings.charts])))
            shown_at = time.monotonic()
    uncharted = sum(bool(related[pair]) for pair in pairs[len(fitted) :])
    keep(fit_groups(sheet, _columns_to_group(screened, related)))
    notes = remarks(sheet, progress.part(0.95, 1)) + misfits(found[: settings.charts])
    return replace(
        result,
        findings=tuple(found[: settings.charts]),
        remarks=tuple(sorted(notes, key=lambda remark: remark.note.topic in ("Missing", "Not ranked"))),
        uncharted=uncharted + len(found[settings.charts :]),
    )


def _strongest_first(screened: Screen, wanted: Array, focus: Column | None) -> list[tuple[int, int]]:
    if focus:
        is_focus = np.array([column is focus for column in screened.columns], bool)
        wanted = wanted & (is_focus | is_focus[:, None])
    first, second = np.nonzero(np.triu(wanted, 1))
    order = np.argsort(-screened.strength[first, second], kind="stable")
    return list(zip(first[order].tolist(), second[order].tolist(), strict=True))


def _columns_to_group(screened: Screen, related: Array) -> tuple[Column, ...]:
    """Well-filled measurements that relate to another: groups in independent columns are no finding."""
    usable = np.array(
        [
            column.kind == "number"
            and not column.levels
            and column is not screened.design.time
            and np.isfinite(column.exact[screened.design.rows]).mean() > 0.8
            for column in screened.columns
        ],
        bool,
    )
    weights = (screened.strength * related * usable).sum(axis=1) * usable
    chosen = np.sort(np.argsort(-weights, kind="stable")[:_GROUPED_COLUMNS])
    return tuple(screened.columns[index] for index in chosen if weights[index] > 0)
