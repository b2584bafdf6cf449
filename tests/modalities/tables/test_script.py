import gc
import weakref

import numpy as np
import pytest

from medseg_gui import table
from medseg_gui.core.errors import UserError


@pytest.mark.real_data
def test_script_and_command_give_the_same_values(medseg, data):
    path = data / "tables" / "clinical" / "heart.csv"
    assert table.analyse(path, least_strength=0.3).values == medseg("table", path, "--least-strength", 0.3)


def test_columns_are_analysed_like_their_file_and_leave_nothing_behind(inspect, random):
    x = random.normal(size=60).round(2)
    columns = {"x": x, "y": (x + random.normal(size=60)).round(2), "z": [None, np.nan, *range(58)]}
    analysis = table.analyse(columns)
    assert analysis.values["findings"] == inspect({**columns, "z": ["", "", *range(58)]})["findings"]
    assert analysis.tables["findings"][0]["rows"] == 60
    data, path = weakref.ref(analysis._session.data), analysis._session.source.path
    del analysis
    gc.collect()
    assert data() is None and not path.exists()


def test_uneven_columns_are_refused():
    with pytest.raises(UserError, match="same length"):
        table.analyse({"a": [1, 2], "b": [1]})
