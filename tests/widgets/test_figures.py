import numpy as np
import pypdf
import pytest
from defusedxml import ElementTree
from PySide6.QtCore import QSize
from PySide6.QtGui import QGuiApplication

from medseg_gui.core.figure import Axis, Band, Boxes, Figure, Line, Picture, Points, Rule, Text
from medseg_gui.core.report import Metric, Report, Summary, Table
from medseg_gui.widgets.pdf import write_pdf
from medseg_gui.widgets.plots.axes import ticks_of
from medseg_gui.widgets.plots.figure_painter import save_figure
from medseg_gui.widgets.plots.figure_view import FigureView, figure_menu

EVERYTHING = Figure(
    "<b>All</b>",
    Axis("Dose", "mg"),
    Axis("Effect"),
    (
        Picture(np.arange(4.0).reshape(2, 2), scale="Density"),
        Band([0, 1], [0, 0], [1, 2]),
        Boxes([3], [4], [0], [4], "#ff0000", "Bar"),
        Line([0, np.nan, 1, 2], [0, 1, 2, np.inf]),
        Points([1, np.nan], [1, 1]),
        Points([], []),
        Rule(y=1),
        Text(1, 3, "a & b"),
    ),
)


def test_data_is_drawn_where_the_axes_say(application):
    view = FigureView(EVERYTHING)
    view.resize(400, 300)
    image = view.grab().toImage()
    assert image.pixelColor(view.frame.place(3.5, 3).toPoint()).name() == "#ff0000"
    assert image.pixelColor(view.frame.place(2.6, 3).toPoint()).name() != "#ff0000"


def test_a_figure_can_be_copied_and_saved(application, tmp_path):
    view = FigureView(EVERYTHING)
    figure_menu(view, EVERYTHING, QSize(400, 300)).actions()[0].trigger()
    assert QGuiApplication.clipboard().image().width() == 800
    QGuiApplication.clipboard().clear()
    for name in ("a.svg", "a.png"):
        save_figure(EVERYTHING, QSize(400, 300), None, tmp_path / name)
    assert {"<b>All</b>", "Dose (mg)", "a & b"} <= {
        text.strip() for text in ElementTree.parse(tmp_path / "a.svg").getroot().itertext()
    }
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    "span", [(0, 1), (-3e-9, 2e-9), (1e12, 5e12), (36.91, 36.95), (5, -5), (1e9, 1e9 + 10)]
)
def test_ticks_lie_in_range_and_differ(span):
    ticks = ticks_of(Axis(), span, 6)
    assert 2 <= len(ticks) == len({text for _, text in ticks}) <= 7
    assert all(min(span) - 1e-12 <= value <= max(span) + 1e-12 for value, _ in ticks)


def test_a_long_table_repeats_its_header_on_each_page(application, tmp_path):
    table = Table("Rows", ["Name", "Value"], [[f"<i>row {n}", n / 3] for n in range(150)])
    write_pdf(Report("Title", Summary([Metric("Answer", 1.0)]), [table, EVERYTHING]), tmp_path / "a.pdf")
    pages = [" ".join(page.extract_text().split()) for page in pypdf.PdfReader(tmp_path / "a.pdf").pages]
    assert "Name" in pages[1] and "<i>row 149" in " ".join(pages)


def test_a_wide_table_wraps_between_words(application, tmp_path):
    table = Table("Rows", ["One", "Two", "Three", "Missing"], [[*["a long cell of many words " * 3] * 3, 0]])
    write_pdf(Report("Title", Summary([]), [table]), tmp_path / "a.pdf")
    assert "Missing" in pypdf.PdfReader(tmp_path / "a.pdf").pages[0].extract_text()
