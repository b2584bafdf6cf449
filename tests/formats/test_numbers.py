import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from medseg_gui.formats.numbers import decimal_mark, is_ambiguous, parse_number, parse_numbers


@pytest.mark.parametrize(
    ("cell", "value", "limit"),
    [
        ("1,5", 1.5, 0),
        ("1,234.5", 1234.5, 0),
        ("1.234,5", 1234.5, 0),
        ("274\u00a0000", 274000, 0),
        ("1'000", 1000, 0),
        ("−2e-002", -0.02, 0),
        ("£1,200", 1200, 0),
        ("(12.50)", -12.5, 0),
        ("\uff17\uff0e\uff15", 7.5, 0),
        ("45 %", 45, 0),
        ("< 0.5", 0.5, -1),
        ("≥90", 90, 1),
    ],
)
def test_reads_numbers_as_people_write_them(cell, value, limit):
    assert parse_number(cell) == (value, limit)


@pytest.mark.parametrize("cell", ["167/92", "1.2.2020", "1_000", "12 34", "3a", "(5", ""])
def test_refuses_what_only_looks_like_a_number(cell):
    assert np.isnan(parse_numbers([cell]).values[0])


def test_the_decimal_mark_settles_only_ambiguous_cells():
    assert is_ambiguous("1,234") and not is_ambiguous("0,234")
    assert decimal_mark(["1,234"]) is None
    assert decimal_mark(["1,234", "2,5"]) == ","
    assert parse_numbers(["1,234", "2.5"], ",").values.tolist() == [1.234, 2.5]
    assert parse_numbers(["1,234", "2.5"], ".").values.tolist() == [1234, 2.5]


def test_missing_marks_differ_from_text():
    assert parse_numbers(["1", "NA", "", "high", "n/a "]).unreadable.tolist() == [0, 0, 0, 1, 0]


@given(st.floats(allow_nan=False), st.sampled_from(".,"))
def test_the_quick_and_the_careful_path_agree(value, mark):
    cell = repr(value).replace(".", mark)
    assert parse_numbers([cell], mark).values[0] == parse_numbers([cell, "<1"], mark).values[0] == value
