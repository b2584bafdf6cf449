"""A report as an A4 PDF. Text is drawn as text, so nothing in it can act as markup."""

import sys
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QBuffer, QLineF, QMarginsF, QRectF, Qt
from PySide6.QtGui import (
    QFontMetricsF,
    QGuiApplication,
    QPagedPaintDevice,
    QPageSize,
    QPainter,
    QPdfWriter,
    QTextOption,
)

from medseg_gui.core.figure import Figure
from medseg_gui.core.report import (
    DISCLAIMER,
    Fields,
    Heading,
    Headline,
    InputAndSettings,
    Metric,
    Notice,
    PageBreak,
    Report,
    Signatures,
    SummaryNotices,
    Table,
    format_cell,
    in_rows,
)
from medseg_gui.widgets.plots.figure_painter import font, paint_figure
from medseg_gui.widgets.plots.layer_painter import pen
from medseg_gui.widgets.theme_colours import LIGHT

_MARGIN = 52.0
_DOTS = 4  # Printer dots to a page unit. Qt places letters on whole dots, which shows at one.
_MOST_ROWS = 300
_KEPT_TOGETHER = 12  # A table of up to so many rows is not parted between pages.


def start_offscreen() -> None:
    """Qt needs an application for its fonts. Call this on the main thread where there is no window."""
    if QGuiApplication.instance() is None:
        QGuiApplication(["medseg", "-platform", "offscreen"] if sys.platform == "linux" else ["medseg"])


def write_pdf(report: Report, path: Path) -> None:
    memory = QBuffer()  # QPdfWriter would not tell us of a full disk.
    memory.open(QBuffer.OpenModeFlag.WriteOnly)
    writer = QPdfWriter(memory)
    writer.setPageSize(QPageSize(QPageSize.PageSizeId.A4))
    writer.setPageMargins(QMarginsF())
    writer.setResolution(96 * _DOTS)
    writer.setTitle(report.title)
    writer.setCreator("MedSeg")
    paint_report(report, writer)
    path.write_bytes(memory.data().data())


def paint_report(report: Report, device: QPagedPaintDevice) -> None:
    dots = device.logicalDpiX() / 96
    with QPainter(device) as painter:
        painter.scale(dots, dots)
        _Pages(device, painter, dots, report).write(report)


class _Pages:
    def __init__(self, writer: QPagedPaintDevice, painter: QPainter, dots: float, report: Report) -> None:
        record = dict(report.record)
        self._writer, self._painter, self._sample = writer, painter, record.get("Sample", "")
        origin = (f"{name} {record[name]}" for name in ("MedSeg version", "Input SHA-256") if name in record)
        self._small_print = " · ".join([DISCLAIMER, *origin]) if report.composed else ""
        self._width = writer.width() / dots - 2 * _MARGIN
        self._bottom = writer.height() / dots - _MARGIN
        self._top, self._number = _MARGIN, 1
        self._footer()

    def write(self, report: Report) -> None:
        if report.letterhead:
            self._letterhead(report.letterhead)
        summary = report.summary
        if report.composed:
            self._text(
                QRectF(_MARGIN + 0.4 * self._width, self._top + 8, 0.6 * self._width, 16),
                f"Sample: {self._sample}"[:70],
                11,
                right=True,
            )
            self._paragraph(report.title, 20, bold=True)
        else:
            self._opening(report)
        blocks = report.blocks if report.composed else [*summary.notices, *report.blocks, InputAndSettings()]
        for block in in_rows(blocks):
            match block:
                case list():
                    self._figures(block)
                case Table():
                    self._table(block)
                case Notice():
                    self._notice(block, 9 if report.composed else 11)
                case Heading():
                    self._heading(block.text, room=200)
                case Metric():
                    self._paragraph(f"{block.label}: {block.text}", 11)
                case Fields():
                    self._fields(block)
                case Headline():
                    self._headline(block)
                case Signatures():
                    self._signatures(block)
                case SummaryNotices():
                    for notice in summary.notices:
                        self._notice(notice, 10)
                case InputAndSettings():
                    self._record([entry for entry in report.record if entry[0] != "Sample"])
                case PageBreak():
                    self._turn()

    def _opening(self, report: Report) -> None:
        self._paragraph(report.title, 22, bold=True)
        self._paragraph(f"Sample: {self._sample}", 13)
        self._paragraph(DISCLAIMER, 10, "muted")
        self._top += 6
        self._tiles(report.summary.metrics)
        if report.summary.agreement:
            self._heading("Agreement with yours")
            self._tiles(report.summary.agreement)

    def _notice(self, notice: Notice, size: int) -> None:
        self._paragraph(notice.text, size, "ink" if notice.level == "info" else notice.level)

    def _fields(self, fields: Fields) -> None:
        if fields.title:
            self._heading(fields.title, room=30)
        for start in range(0, len(fields.metrics), fields.columns):
            row = fields.metrics[start : start + fields.columns]
            if len(row) == 1:
                self._paragraph(row[0].label, 9, "muted", gap=0)
                self._paragraph(row[0].text, 11, gap=5)
                continue
            width = self._width / fields.columns
            height = max(self._measure(metric.text, width - 8, 11) for metric in row)
            top = self._take(height + 18)
            for place, metric in enumerate(row):
                self._text(QRectF(_MARGIN + place * width, top, width - 4, 12), metric.label, 9, "muted")
                self._text(QRectF(_MARGIN + place * width, top + 13, width - 8, height), metric.text, 11)

    def _headline(self, headline: Headline) -> None:
        self._rule(self._take(8) + 1)
        self._paragraph(headline.label, 10, "muted", gap=0)
        self._paragraph(headline.text, 28 if len(headline.text) <= 42 else 20, bold=True, gap=0)
        self._paragraph(headline.note, 10)
        self._rule(self._take(10) + 3)

    def _signatures(self, signatures: Signatures) -> None:
        """At the foot of the page."""
        width, height = self._width / len(signatures.roles), 46
        self._take(height)
        self._top = self._bottom
        for place, role in enumerate(signatures.roles):
            name, time = signatures.signed[place] if place < len(signatures.signed) else ("", "")
            left, line = _MARGIN + place * width, self._bottom - 18
            self._text(QRectF(left, line - 18, width - 24, 16), name, 12, bold=True)
            self._painter.setPen(pen(LIGHT, "muted", 0.6))
            self._painter.drawLine(QLineF(left, line, left + width - 24, line))
            self._text(
                QRectF(left, line + 2, width - 24, 12), f"{role} · {time}" if time else role, 9, "muted"
            )

    def _letterhead(self, text: str) -> None:
        name, _, address = text.partition("\n")
        self._paragraph(name, 13, bold=True)
        if address:
            self._paragraph(address, 10, "muted")
        self._rule(self._take(8) + 2)

    def _rule(self, top: float) -> None:
        self._painter.setPen(pen(LIGHT, "line", 0.6))
        self._painter.drawLine(QLineF(_MARGIN, top, _MARGIN + self._width, top))

    def _record(self, record: Sequence[tuple[str, str]]) -> None:
        """Short entries stand three to a row; a hash takes a row of its own."""
        entries, width = [f"{name}: {value}" for name, value in record], self._width / 3
        short = [entry for entry in entries if self._measure(entry, width - 6, 9) < 20]
        self._heading("Input and settings", room=13 * (len(entries) - len(short) * 2 / 3 + 2))
        for entry in entries:
            if entry not in short:
                self._paragraph(entry, 9, "muted")
        for start in range(0, len(short), 3):
            top = self._take(13)
            for place, entry in enumerate(short[start : start + 3]):
                self._text(QRectF(_MARGIN + place * width, top, width, 13), entry, 9, "muted")

    def _tiles(self, metrics: Sequence[Metric]) -> None:
        """Four to a row; a long statement takes a row of its own."""
        for metric in (metric for metric in metrics if len(metric.text) > 40):
            self._paragraph(metric.label, 10, "muted")
            self._paragraph(metric.text, 15, bold=True)
        short, width = [metric for metric in metrics if len(metric.text) <= 40], self._width / 4
        for start in range(0, len(short), 4):
            row = short[start : start + 4]
            names = max(self._measure(metric.label, width - 8, 10) for metric in row)
            values = max(self._measure(metric.text, width - 8, 14, True) for metric in row)
            top = self._take(names + values + 8)
            for place, metric in enumerate(row):
                left = _MARGIN + place * width
                self._text(QRectF(left, top, width - 8, names), metric.label, 10, "muted")
                self._text(QRectF(left, top + names, width - 8, values), metric.text, 14, bold=True)

    def _figures(self, figures: list[Figure]) -> None:
        width = self._width / figures[0].columns
        height = min(width * max(figure.aspect for figure in figures), self._bottom - _MARGIN - 8)
        top = self._take(height + 8)
        for place, figure in enumerate(figures):
            paint_figure(
                self._painter, figure, QRectF(_MARGIN + place * width - 4, top + 4, width, height), LIGHT
            )

    def _table(self, table: Table) -> None:
        rows = table.rows[:_MOST_ROWS]
        cells = [
            list(table.columns),
            *([format_cell(cell, table.digits)[:600] for cell in row] for row in rows),
        ]
        widths = _column_widths(cells, self._width)
        numeric = [not any(isinstance(row[index], str) for row in rows) for index in range(len(widths))]

        def line(texts: list[str], header: bool) -> None:
            pairs = list(zip(texts, widths, strict=True))
            height = max((self._measure(text, width - 8, 10, header) for text, width in pairs), default=0) + 4
            if not header and self._top + height > self._bottom:
                self._turn()
                line(cells[0], True)
            top, left = self._take(height), _MARGIN
            for (text, width), right in zip(pairs, numeric, strict=True):
                self._text(QRectF(left, top + 2, width - 8, height), text, 10, bold=header, right=right)
                left += width
            self._rule(self._top)

        self._heading(table.title, room=17 * len(cells) if len(rows) <= _KEPT_TOGETHER else 50)
        for index, texts in enumerate(cells):
            line(texts, index == 0)
        if len(table.rows) > _MOST_ROWS:
            self._paragraph(f"The first {_MOST_ROWS} of {len(table.rows):,} rows.", 10, "muted")
        self._top += 6

    def _heading(self, text: str, room: float = 50) -> None:
        if self._top + room + 28 > self._bottom:
            self._turn()
        self._top += 6
        self._paragraph(text, 13, bold=True)

    def _paragraph(
        self, text: str, size: int, colour: str = "ink", bold: bool = False, gap: float = 3
    ) -> None:
        height = self._measure(text, self._width, size, bold)
        if height > self._bottom - _MARGIN:
            self._paragraph(text[: len(text) // 2], size, colour, bold)
            self._paragraph(text[len(text) // 2 :], size, colour, bold)
        else:
            self._text(
                QRectF(_MARGIN, self._take(height + gap), self._width, height), text, size, colour, bold
            )

    def _measure(self, text: str, width: float, size: int, bold: bool = False) -> float:
        self._painter.setFont(font(size, bold))
        return self._painter.boundingRect(QRectF(0, 0, max(width, 1), 1e5), text, _wrapping()).height()

    def _text(
        self, area: QRectF, text: str, size: int, colour: str = "ink", bold: bool = False, right: bool = False
    ) -> None:
        self._painter.setFont(font(size, bold))
        self._painter.setPen(LIGHT.colour(colour))
        self._painter.drawText(area.adjusted(0, 0, 0, 2), text, _wrapping(right))

    def _take(self, height: float) -> float:
        """Reserve a strip, on a new page if this one is full, and return its top."""
        if self._top + height > self._bottom:
            self._turn()
        self._top += height
        return self._top - height

    def _turn(self) -> None:
        self._writer.newPage()
        self._top, self._number = _MARGIN, self._number + 1
        self._footer()

    def _footer(self) -> None:
        area = QRectF(_MARGIN, self._bottom + 14, self._width, 12)
        self._text(area, self._sample[:90], 9, "muted")
        self._text(area, f"MedSeg · page {self._number}", 9, "muted", right=True)
        self._text(area.translated(0, 13), self._small_print, 7, "muted")


def _column_widths(cells: Sequence[Sequence[str]], room: float) -> list[float]:
    """Where the text does not fit, the columns that can wrap between words give way first."""
    advance = QFontMetricsF(font(10, bold=True)).horizontalAdvance
    columns = list(zip(*cells, strict=True))
    wanted = [min(260, max(map(advance, column))) + 12 for column in columns]
    if sum(wanted) > room:
        least = [min(260, max(map(advance, {"", *" ".join(column).split()}))) + 10 for column in columns]
        share = max(0, room - sum(least)) / (sum(wanted) - sum(least))
        wanted = [low + share * (high - low) for low, high in zip(least, wanted, strict=True)]
    return [width * room / sum(wanted) for width in wanted]


def _wrapping(right: bool = False) -> QTextOption:
    option = QTextOption(Qt.AlignmentFlag.AlignRight if right else Qt.AlignmentFlag.AlignLeft)
    option.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
    return option
