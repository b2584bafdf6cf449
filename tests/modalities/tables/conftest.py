import numpy as np
import pytest

from medseg_gui.modalities.tables.example.synthetic import write_table


@pytest.fixture
def random():
    return np.random.default_rng(11)


@pytest.fixture
def inspect(medseg, tmp_path):
    """The command's result for a table given as columns or as text."""

    def run(table, *options):
        path = tmp_path / "table.csv"
        if isinstance(table, str):
            path.write_text(table, encoding="utf-8")
        else:
            write_table(path, {name: np.asarray(values) for name, values in table.items()})
        return medseg("table", path, *options)

    return run
