import numpy as np
import pytest

from medseg_gui.modalities.thermal.example.synthetic import Infant
from medseg_gui.modalities.thermal.report.content import write_temperatures


@pytest.fixture(scope="session")
def cohort(tmp_path_factory):
    """The labels table of 16 generated subjects, pictured twice. The ill are older, with colder limbs."""
    folder, random, rows = (
        tmp_path_factory.mktemp("cohort"),
        np.random.default_rng(0),
        ["file,subject,label,age"],
    )
    (folder / "pictures").mkdir()
    for number in range(32):
        subject, ill = number // 2, number // 2 % 2
        infant = Infant(number, (72, 96), 25, random.normal(36, 0.2), random.normal(2 + 2.5 * ill, 0.3))
        write_temperatures(infant.celsius(), folder / "pictures" / f"Secret{number}.tif")
        rows.append(
            f"pictures/Secret{number}.tif,Secret-{subject},{'ill' if ill else 'healthy'},{subject + 20 * ill}"
        )
    (folder / "labels.csv").write_text("\n".join(rows))
    return folder / "labels.csv"


@pytest.fixture
def saved(tmp_path):
    """Writes temperatures as a TIFF."""

    def save(celsius, name="picture"):
        write_temperatures(celsius.astype(np.float32), tmp_path / f"{name}.tif")
        return tmp_path / f"{name}.tif"

    return save
