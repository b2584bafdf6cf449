"""A laboratory's export with a row for each result, turned into a column for each test."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.formats.cells import Cells
from medseg_gui.formats.grid import Grid
from medseg_gui.formats.numbers import parse_cells
from medseg_gui.modalities.tables import headings
from medseg_gui.modalities.tables.column import Column
from medseg_gui.modalities.tables.headings import has, vocabulary
from medseg_gui.modalities.tables.sheet import row_hashes

_TEST = vocabulary(
    "test testname analyte analyt parameter param paramcd lbtest lbtestcd component assay analysis analyse "
    "examination examen exame esame prueba untersuchung bepaling badanie tetkik loinc variable измерение "
    "анализ показатель 项目 検査項目"
)
_RESULT = vocabulary(
    "result results value valuenum aval lborres lbstresn ergebnis wert messwert résultat valeur resultado "
    "valor risultato valore uitslag waarde wynik sonuç результат значение 结果 結果"
)
_UNIT = vocabulary(
    "unit units uom valueuom lborresu einheit unité unidad unidade unità eenheid birim 单位 単位"
)
_OF_ONE_RESULT = _UNIT | vocabulary("flag abnormal range reference ref referenz low high lower upper comment")
_MOST_TESTS = 500
_MOST_REPEATS = 0.3  # The share of results that repeat a test within what is taken for one sample.


@dataclass(frozen=True, eq=False)
class LongForm:
    sample_columns: tuple[Column, ...]
    """Those that describe a sample, not one of its results."""
    result: Column
    tests: tuple[str, ...]
    units: tuple[str, ...]
    rows: Array
    """(samples, tests): the row of each result, or −1."""

    def sample_cells(self, cells: Cells) -> Cells:
        return cells.take(self.rows.max(axis=1))

    def test_cells(self, cells: Cells, test: int) -> Cells:
        rows = self.rows[:, test]
        return Cells(cells.content, cells.starts[rows], np.where(rows < 0, 0, cells.lengths[rows]))


def find_long_form(places: Mapping[Column, int], grid: Grid, data_rows: Array) -> LongForm | None:
    """It takes a column of tests, one of results, and one that tells which rows belong together."""

    def cells(column: Column) -> Cells:
        return grid.cells(places[column], data_rows)

    columns = list(places)
    words = [c for c in columns if c.kind in ("category", "text") and not has(c.name, _RESULT)]
    unit = next((column for column in words if has(column.name, _UNIT)), None)
    results = [column for column in columns if has(column.name, _RESULT) and column.kind != "date"]
    result = next((column for column in results if _holds_numbers(column, cells(column))), None)
    if result is None:
        return None
    candidates = [c for c in words if c is not unit and 1 < len(c.distinct) <= _MOST_TESTS]
    test = next((column for column in candidates if has(column.name, _TEST)), None)
    if test is None and unit and len(unit.distinct) > 1:
        test = next((column for column in candidates if _decides([column], unit)), None)
    if test is None or not test.present.all():
        return None
    others = [c for c in columns if c not in (test, result, unit) and not has(c.name, _OF_ONE_RESULT)]
    keys = [c for c in others if _is_key(c) and not _decides([test], c)]
    timed = [c for c in others if c.kind in ("date", "time") or has(c.name, headings.CLOCK | {"visit"})]
    keys += [
        column for column in timed if column not in keys and len(column.distinct) < 0.7 * len(test.values)
    ]
    if not keys:
        return None
    tests, names, units = _tests(cells(test), cells(unit) if unit else None)
    samples = np.unique(row_hashes(keys, len(tests)), return_inverse=True)[1]
    rows = _arranged(samples, tests, row_hashes([result], len(tests)))
    if len(rows) - samples.max() - 1 > _MOST_REPEATS * len(tests) or (rows >= 0).sum(axis=1).mean() < 1.5:
        return None
    kept = tuple(column for column in others if column in keys or _decides(keys, column))
    return LongForm(kept, result, names, units, rows)


def _holds_numbers(column: Column, cells: Cells) -> bool:
    return column.kind == "number" or bool(np.isfinite(parse_cells(cells).values).mean() > 0.5)


def _is_key(column: Column) -> bool:
    return column.kind == "identifier" and len(column.distinct) < 0.7 * len(column.values)


def _decides(keys: Sequence[Column], column: Column) -> bool:
    rows = len(column.values)
    return len(np.unique(row_hashes([*keys, column], rows))) == len(np.unique(row_hashes(keys, rows)))


def _tests(tests: Cells, units: Cells | None) -> tuple[Array, tuple[str, ...], tuple[str, ...]]:
    """Each row's test, and their names and units. A test that has two units is two tests."""
    test_codes, test_names = tests.factorised()
    unit_codes, unit_names = units.factorised() if units else (0 * test_codes, Cells.of([""]))
    pairs, codes = np.unique(test_codes * len(unit_names) + unit_codes, return_inverse=True)
    names, spelt = ([text.strip() for text in each.texts()] for each in (test_names, unit_names))
    found = [(names[pair // len(spelt)], spelt[pair % len(spelt)]) for pair in pairs.tolist()]
    used = {name: sorted({unit for other, unit in found if other == name and unit}) for name in names}
    found = [(name, used[name][0] if len(used[name]) == 1 else unit) for name, unit in found]
    ordered = sorted(set(found))
    titles = [f"{name} ({unit})" if unit and len(used[name]) > 1 else name for name, unit in ordered]
    shown = [unit if len(used[name]) == 1 else "" for name, unit in ordered]
    return np.array([ordered.index(each) for each in found])[codes], tuple(titles), tuple(shown)


def _arranged(samples: Array, tests: Array, tie_breaks: Array) -> Array:
    """A repeat of a test within a sample gets a row of its own, as nothing says what it goes with."""
    order = np.lexsort((tie_breaks, tests, samples))
    repeated = np.r_[False, (np.diff(samples[order]) == 0) & (np.diff(tests[order]) == 0)]
    places = np.where(repeated, samples.max() + np.cumsum(repeated), samples[order])
    rows = np.full((places.max() + 1, tests.max() + 1), -1, np.int32)
    rows[places, tests[order]] = order
    return rows
