import numpy as np
import openpyxl
import pytest

from medseg_gui.core.errors import UserError
from medseg_gui.core.progress import Progress
from medseg_gui.formats.grid import read_grids
from medseg_gui.formats.layout import find_layout, number_matrix

VALUES = np.random.default_rng(0).normal(30, 5, (150, 3)).round(2)


def text(separator=",", decimal=".", header=("a", "b", "c"), end="\n"):
    rows = [[str(value).replace(".", decimal) for value in row] for row in VALUES]
    return "".join(separator.join(row) + end for row in [header, *rows] if row)


def read(tmp_path, content):
    path = tmp_path / "table.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    (grid,) = read_grids(path, Progress())
    return grid, find_layout(grid)


SAVINGS = {
    "plain": text(),
    "semicolons": text(";", ","),
    "tabs": text("\t", ",", end="\r\n").encode("utf-16"),
    "spaces": text("   "),
    "spaces and commas": text(" ", ","),
    "bars": text("|", end="\r"),
    "declared": "sep=;\n" + text(";"),
    "titles": "Study of things, 2020\nOperator:,Ann\n\n" + text(),
    "foot": text() + "Total,1,2\n\nExported on Monday\n",
    "units that say nothing": text().replace("\n", "\n-,,-\n", 1),
    "blank rows": text(end="\n,,\n"),
    "joined": text().replace("\n", "\na,b,c\n", 3),
}


@pytest.mark.parametrize("name", SAVINGS)
def test_every_saving_gives_the_same_table(name, tmp_path):
    grid, layout = read(tmp_path, SAVINGS[name])
    assert layout.names == ("a", "b", "c")
    np.testing.assert_array_equal(number_matrix(grid, layout), VALUES)


def test_a_matrix_under_a_title_has_no_header(tmp_path):
    grid, layout = read(tmp_path, "Camera 1\n" + text(";", ",", header=()))
    assert (layout.header, layout.title_rows, layout.names[0]) == (None, 1, "Column 1")
    np.testing.assert_array_equal(number_matrix(grid, layout), VALUES)


def test_units_join_their_names_and_repeated_names_are_told_apart(tmp_path):
    assert read(tmp_path, "a,b,c\n" + text(header=("kg", "mg/dL", "")))[1].names == (
        "a (kg)",
        "b (mg/dL)",
        "c",
    )
    assert read(tmp_path, text(header=("a", "a", "")))[1].names == ("a", "a (2)", "Column 3")


def test_a_table_of_words_and_a_single_column(tmp_path):
    assert read(tmp_path, "file,label\na.png,sick\nb.png,well\n")[1].names == ("file", "label")
    assert number_matrix(*read(tmp_path, "dose\n1,5\n2,25\n")).tolist() == [[1.5], [2.25]]


def test_reads_every_sheet_that_holds_something(tmp_path):
    book = openpyxl.Workbook()
    sheet = book.create_sheet("Data")
    for row in [[], ["a", "b", "c"], *VALUES.tolist()]:
        sheet.append(row)
    book.save(tmp_path / "book.xlsx")
    (grid,) = read_grids(tmp_path / "book.xlsx", Progress())
    layout = find_layout(grid)
    assert (grid.sheet, layout.header) == ("Data", 1)
    np.testing.assert_array_equal(number_matrix(grid, layout), VALUES)


@pytest.mark.parametrize("content", [bytes(range(128)) * 9, b"PK\x03\x04 cut off", b" \n,,\n", b"1," * 30000])
def test_what_is_no_table_is_refused_by_name(content, tmp_path):
    with pytest.raises(UserError, match=r"table\.csv"):
        read(tmp_path, content)
