"""The answer in a few numbers, and the gallery as a report."""

from collections import Counter
from dataclasses import replace

from medseg_gui.core.figure import Figure
from medseg_gui.core.report import Block, Heading, Metric, Notice, Report, ReportOptions, Summary, Table
from medseg_gui.modalities.tables.automatic.permutation import LEAST_ROWS
from medseg_gui.modalities.tables.measures.selection import Rows
from medseg_gui.modalities.tables.pipeline import Result
from medseg_gui.modalities.tables.readers.workbook import Workbook, counted
from medseg_gui.modalities.tables.report import cards
from medseg_gui.modalities.tables.report.sentences import sentence_of

_MOST_DISTRIBUTIONS = 60
_LEFT_OUT = {
    "Sentinel": "Left out as marks for a missing value, such as 0 or −200: {}.",
    "Not readable": "Left out as not readable: {}.",
    "Infinite": "Left out as infinite: {}.",
    "Beyond a limit": "Drawn at a limit such as <0.5, and not fitted: {}.",
}
_ASSOCIATION = Notice("These are associations. None of them shows that one thing causes another.")


def summarise(result: Result) -> Summary:
    metrics = [
        Metric("Relations shown", len(result.findings), help="Patterns that are strong enough, best first."),
        Metric("More without a chart", result.uncharted, help="Raise Most charts to see them."),
        Metric("Rows", result.sheet.rows),
        Metric("Columns", len(result.sheet.columns)),
    ]
    if result.selected is not None:
        metrics.append(Metric("Rows selected", int(result.selected.sum())))
    return Summary(metrics, notices=_notices(result))


def why_nothing(result: Result) -> str:
    if result.sheet.rows < LEAST_ROWS:
        return (
            f"With {counted(result.sheet.rows, 'row')}, no relation can be sought: that takes {LEAST_ROWS}."
        )
    if len(result.screen.columns) < 2:
        return "No relation can be sought: that takes two columns of numbers, dates or categories that vary."
    if result.focus and not result.focus.ranked:
        return f"{result.focus.name} is not ranked: it is an identifier or free text, or does not vary."
    subject = f"to {result.focus.name} " if result.focus else ""
    return f"No relation {subject}was found that is both strong enough and unlikely to be chance."


def quality_table(result: Result) -> Table:
    rows = [(r.column or "All", r.note.topic, r.note.count or None, r.note.detail) for r in result.remarks]
    return Table("Data quality", ("Column", "Note", "Rows", "Detail"), rows)


def report(book: Workbook, result: Result, options: ReportOptions) -> Report:
    findings = [
        {
            "columns": [column.name for column in finding.columns],
            "model": finding.best.name,
            "form": finding.best.form,
            "gain": float(finding.best.gain),
            "strength": finding.strength,
            "rows": finding.rows,
            "sentence": sentence_of(finding),
            "models": {name: float(gain) for name, gain in finding.rivals},
        }
        for finding in result.findings
    ]
    quality, sheet = quality_table(result), result.sheet
    values = {
        "rows": sheet.rows,
        "columns": [{"name": c.name, "kind": c.kind, "numeric": c.numeric} for c in sheet.columns],
        "findings": findings,
        "reading": sheet.description,
        "quality": [{"column": remark.column, **vars(remark.note)} for remark in result.remarks],
        "selected_rows": None if result.selected is None else int(result.selected.sum()),
    }
    if options.identifiers and sheet.grid.sheet:
        values["sheet"] = sheet.grid.sheet
    keys = ("model", "gain", "strength", "rows", "sentence")
    listed = [
        (rank, "; ".join(column.name for column in finding.columns), *(entry[key] for key in keys))
        for rank, (finding, entry) in enumerate(zip(result.findings, findings, strict=True), 1)
    ]
    tables = {"findings": Table("", ("rank", "columns", *keys), listed), "quality": quality}
    if result.selected is not None:
        rows = Rows(sheet, result.selected, options.identifiers)
        tables["selected_rows"] = Table("", rows.names, list(rows.with_numbers()))
    blocks = _blocks(result, quality) if options.illustrated else []
    return Report("Table", summarise(result), blocks, values, tables=tables)


def _blocks(result: Result, quality: Table) -> list[Block]:
    def figures(card: cards.Card, columns: int) -> list[Figure]:
        drawn = card.chart.lit(result.selected)
        caption = f"{card.sentence} {drawn.caption}"
        pages = [replace(drawn, title=card.title, caption=caption)]
        if card.draw_beside:
            pages.append(replace(card.draw_beside().lit(result.selected), title=f"{card.title}, continued"))
        return [replace(page, columns=columns, aspect=0.85) for page in pages]

    blocks: list[Block] = [Notice(f"Read as {result.sheet.description}")]
    if found := cards.finding_cards(result):
        blocks += [
            _ASSOCIATION,
            Heading("Findings"),
            *(figure for card in found for figure in figures(card, 2)),
        ]
    if result.related.any():
        blocks.append(cards.overview(result)[0])
    if columns := cards.column_cards(result):
        some = f": the first {_MOST_DISTRIBUTIONS} of {len(columns):,}" * (len(columns) > _MOST_DISTRIBUTIONS)
        blocks.append(Heading(f"Columns{some}"))
        blocks += [figure for card in columns[:_MOST_DISTRIBUTIONS] for figure in figures(card, 3)]
    return [*blocks, quality] if quality.rows else blocks


def _notices(result: Result) -> list[Notice]:
    sheet, design = result.sheet, result.screen.design
    notices = [Notice(f"1. {sentence_of(result.findings[0])}" if result.findings else why_nothing(result))]
    doubts = [column.doubt for column in sheet.columns if column.doubt]
    notices += [Notice(doubt, "warning") for doubt in doubts[:3]]
    if len(doubts) > 3:
        notices.append(
            Notice(f"{counted(len(doubts) - 3, 'more column')} could be read in two ways.", "warning")
        )
    if sheet.layout.foot_rows:
        foot = counted(sheet.layout.foot_rows, "row")
        notices.append(
            Notice(f"Taken for totals or notes: {foot} at the foot. If data, set “Keep foot rows”.")
        )
    totals: Counter[str] = Counter()
    for note in (note for column in sheet.columns for note in column.notes):
        totals[note.topic] += note.count
    notices += [
        Notice(text.format(counted(totals[topic], "cell")))
        for topic, text in _LEFT_OUT.items()
        if totals[topic]
    ]
    if result.settings.method == "published":
        notices.append(Notice("As published, nothing is tested against chance.", "warning"))
    elif design.patient:
        notices.append(Notice(f"Rows with the same {design.patient.name} do not count as separate evidence."))
    elif (result.screen.persistence > 0.5).sum() > 1:
        notices.append(
            Notice("Neighbouring rows are alike, so a shared drift alone does not count as a relation.")
        )
    return notices
