"""The report: its values, its tables and its pages."""

import math
from dataclasses import replace
from typing import Any

from medseg_gui.core.figure import Figure
from medseg_gui.core.progress import Progress
from medseg_gui.core.report import Block, Heading, Notice, Report, ReportOptions, Table
from medseg_gui.modalities.tables.pipeline import analyse_sheet
from medseg_gui.modalities.tables.readers.workbook import Workbook
from medseg_gui.modalities.tables.report import cards, laboratory, survival, table_one
from medseg_gui.modalities.tables.report.evidence import CAUTIONS, estimate_values, evidence_of
from medseg_gui.modalities.tables.report.rows import exported_rows
from medseg_gui.modalities.tables.report.sentences import rows_of, sentence_of
from medseg_gui.modalities.tables.report.summary import quality_table, summarise
from medseg_gui.modalities.tables.result import Finding, Result

_MOST_DISTRIBUTIONS = 60
_ASSOCIATION = Notice("These are associations. None of them shows that one thing causes another.")
_LISTED = ("model", "gain", "strength", "rows", "sentence", "test", "p", "q", "measure", "effect")


def report(book: Workbook, result: Result, options: ReportOptions) -> Report:
    if options.identifiers and any(column.masked for column in result.whole.columns):
        columns = tuple(
            replace(c, labels=c.masked, masked=()) if c.masked else c for c in result.whole.columns
        )
        if not result.settings.where:  # A rule names the stand-ins.
            unmasked = replace(result.whole, columns=columns)
            result = analyse_sheet(unmasked, result.settings, result.annotations, Progress())
    sheet, design = result.sheet, result.design
    findings = [_finding_values(topic.lead, None) for topic in result.topics]
    findings += [
        _finding_values(f, rank) for rank, topic in enumerate(result.topics, 1) for f in topic.folded
    ]
    values: dict[str, Any] = {
        "rows": result.whole.rows,
        "analysed_rows": sheet.rows,
        "columns": [{"name": c.name, "kind": c.kind, "numeric": c.numeric} for c in sheet.columns],
        "design": {"kind": design.kind, "column": design.column.name if design.column else None},
        "findings": findings,
        "weak": [[column.name for column in pair] for pair in result.weak[:1000]],
        "reading": sheet.description,
        "quality": [{"column": remark.column, **vars(remark.note)} for remark in result.remarks],
        "selected_rows": None if result.selected is None else int(result.selected.sum()),
    }
    if options.identifiers and sheet.grid.sheet:
        values["sheet"] = sheet.grid.sheet
    tables = {"findings": _findings_table(findings), "quality": quality_table(result)}
    if result.selected is not None:
        tables["selected_rows"] = exported_rows(sheet, result.selected, options.identifiers)
    if result.charted and result.charted.finding:
        values["chart"] = _finding_values(result.charted.finding, None)
    if result.table_one:
        values["comparisons"] = table_one.comparison_values(result.table_one)
        tables["table1"] = table_one.printed(result.table_one)
        if result.table_one.covariates:
            tables["adjusted"] = table_one.adjustment(result.table_one)
    if result.survival:
        values["survival"] = survival.survival_values(result.survival)
        tables["survival"] = survival.curve_table(result.survival)
    if result.roc:
        values["roc"] = laboratory.roc_values(result.roc, result.threshold)
        tables["roc"] = laboratory.roc_points(result.roc)
    if result.agreement:
        values["agreement"] = laboratory.agreement_values(result.agreement)
    blocks = [*_answers(result, tables), *_gallery(result)] if options.illustrated else []
    arrays = {"strength": lambda: result.screen.strength, "q": lambda: result.screen.q}
    values["screened"] = [column.name for column in result.screen.columns]
    return Report("Table", summarise(result), blocks, values, tables=tables, arrays=arrays)


def _finding_values(finding: Finding, folded_into: int | None) -> dict[str, Any]:
    best, found = finding.fit.best, finding.association
    return {
        "columns": [column.name for column in finding.columns],
        "model": best.name,
        "form": best.form,
        "gain": float(best.gain),
        "strength": finding.strength,
        "rows": rows_of(finding),
        "sentence": sentence_of(finding),
        "evidence": evidence_of(found),
        **estimate_values(found.estimate),
        "q": finding.q,
        "within": found.within and estimate_values(found.within),
        "between": found.between and estimate_values(found.between),
        "caution": CAUTIONS[found.caution] or None,
        "family": finding.family.kind if finding.family else None,
        "folded_into": folded_into,
        "models": {name: float(gain) for name, gain in finding.fit.rivals},
    }


def _findings_table(findings: list[dict[str, Any]]) -> Table:
    marks = "caution", "family", "folded_into"
    rows = [
        (
            rank,
            "; ".join(each["columns"]),
            *(each[key] for key in _LISTED),
            *(each["interval"] or (math.nan, math.nan)),
            *(each[key] for key in marks),
        )
        for rank, each in enumerate(findings, 1)
    ]
    return Table("", ("rank", "columns", *_LISTED, "low", "high", *marks), rows)


def _figures(card: cards.Card, result: Result, columns: int, aspect: float = 0.9) -> list[Figure]:
    drawn = card.chart.lit(result.selected)
    caption = " ".join(filter(None, (card.sentence, card.evidence, drawn.caption)))
    pages = [replace(drawn, title=card.title, caption=caption)]
    if card.draw_beside:
        pages.append(replace(card.draw_beside().lit(result.selected), title=f"{card.title}, continued"))
    return [replace(page, columns=columns, aspect=aspect) for page in pages]


def _answers(result: Result, tables: dict[str, Table]) -> list[Block]:
    """To the user's own questions, which come first."""
    blocks: list[Block] = [Notice(f"Read as {result.sheet.description}")]
    if card := cards.own_card(result):
        blocks += _figures(card, result, 1, 0.55)
    if result.table_one:
        printed, methods = table_one.for_a_page(tables["table1"])
        blocks += [printed, Notice(f"{table_one.footnote(result.table_one)} {methods}")]
        blocks += [tables["adjusted"]] if "adjusted" in tables and tables["adjusted"].rows else []
    if found := result.survival:
        figure = survival.survival_figure(
            found.follow_up, found.curves, found.groups.name if found.groups else "", True
        )
        caption = f"{survival.survival_text(found)} {figure.caption}"
        blocks += [
            replace(figure, title="Kaplan–Meier curves", caption=caption),
            survival.survival_table(found),
        ]
        blocks += [adjusted] if (adjusted := survival.adjusted_hazards(found)).rows else []
    if roc := result.roc:
        text = laboratory.roc_text(roc, result.threshold, result.settings.threshold is not None)
        blocks += [
            replace(laboratory.roc_figure(roc, result.threshold), caption=text, columns=1, aspect=0.55)
        ]
        blocks.append(laboratory.roc_table(roc, result.threshold))
    if agreement := result.agreement:
        blocks += [*laboratory.agreement_figures(agreement), Notice(laboratory.agreement_text(agreement))]
        blocks.append(laboratory.agreement_table(agreement))
    return blocks


def _gallery(result: Result) -> list[Block]:
    blocks: list[Block] = []
    if found := cards.finding_cards(result):
        blocks += [Heading("Findings"), *(figure for card in found for figure in _figures(card, result, 2))]
        blocks.append(_ASSOCIATION)
    if folded := [
        (rank, sentence_of(f)) for rank, topic in enumerate(result.topics, 1) for f in topic.folded
    ]:
        blocks.append(Table("Folded into the cards", ("Card", "Relation"), folded))
    if result.passed.any():
        blocks.append(cards.overview(result)[0])
    if columns := cards.column_cards(result):
        all_shown = len(columns) <= _MOST_DISTRIBUTIONS
        blocks.append(
            Heading(
                "Columns" if all_shown else f"Columns: the first {_MOST_DISTRIBUTIONS} of {len(columns):,}"
            )
        )
        blocks += [
            figure for card in columns[:_MOST_DISTRIBUTIONS] for figure in _figures(card, result, 3, 0.85)
        ]
    return [*blocks, quality_table(result)] if result.remarks else blocks
