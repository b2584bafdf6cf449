import pytest

from medseg_gui.core.errors import UserError
from medseg_gui.core.settings import Setting
from medseg_gui.core.typed_numbers import read_typed
from medseg_gui.modalities.cardiac.settings import Settings

COUNT = Setting("Cells", "", limits=(0, 1e8), kind=int)
RATE = Setting("Rate", "", "frames/s", limits=(0.01, 1e5), kind=float)
SHARE = Setting("Share", "", limits=(-2, 2), kind=float)


@pytest.mark.parametrize(
    "wrong",
    [
        {"method": "publishd"},
        {"level": 800},
        {"level": 80.5},
        {"level": None},
        {"bias": "0.2"},
        {"invert": 1},
    ],
)
def test_settings_cannot_be_made_with_a_wrong_value(wrong):
    with pytest.raises(UserError, match="must"):
        Settings(**wrong)


@pytest.mark.parametrize(
    ("text", "setting", "value"),
    [
        ("500,000", COUNT, 500_000),
        ("1,500,000", COUNT, 1_500_000),
        ("1.500.000", COUNT, 1_500_000),
        ("500\u202f000", COUNT, 500_000),
        ("500'000", COUNT, 500_000),
        ("2.500", COUNT, 2500),
        ("5e5", COUNT, 500_000),
        ("1,000.5 frames/s", RATE, 1000.5),
        ("1.000,5", RATE, 1000.5),
        ("29.970", RATE, 29.97),
        ("29,97", RATE, 29.97),
        ("0,125", RATE, 0.125),
        ("1,250", SHARE, 1.25),
        ("−0.5", SHARE, -0.5),
    ],
)
def test_a_number_is_read_as_it_is_meant(text, setting, value):
    assert read_typed(text, setting) == value


@pytest.mark.parametrize(
    ("text", "setting", "cause"),
    [
        ("500.000", COUNT, "could mean 500000 or 500"),
        ("1,250", RATE, "could mean 1250 or 1.25"),
        ("50,00,0", COUNT, "whole number"),
        ("2,5", COUNT, "whole number"),
        ("", COUNT, "whole number"),
        ("3", SHARE, "must lie from -2 to 2"),
        ("nan", SHARE, "must lie"),
    ],
)
def test_a_doubtful_number_is_refused(text, setting, cause):
    with pytest.raises(UserError, match=cause):
        read_typed(text, setting)


@pytest.mark.parametrize(
    ("setting", "values"), [(COUNT, (0, 999, 1000, 12_345_678)), (RATE, (1000.0, 1.234, 0.5))]
)
def test_whatever_the_window_prints_reads_back(setting, values):
    assert tuple(read_typed(setting.describe(value), setting) for value in values) == values
