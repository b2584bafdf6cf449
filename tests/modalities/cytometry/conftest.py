import pytest

from medseg_gui.core.progress import Progress
from medseg_gui.modalities.cytometry.example import files
from medseg_gui.modalities.cytometry.example.synthetic import Marrow
from medseg_gui.modalities.cytometry.pipeline import analyse
from medseg_gui.modalities.cytometry.readers import load
from medseg_gui.modalities.cytometry.settings import Annotations, Settings


@pytest.fixture(scope="session")
def generated(tmp_path_factory):
    """A folder with marrow.fcs (15,000 events, 150 of them blasts), gates.xml and library.json.gz."""
    folder = tmp_path_factory.mktemp("generated")
    Marrow(seed=5, events=15_000, blasts=150).write(folder / "marrow.fcs")
    files.write_gates(folder / "gates.xml")
    files.write_library(folder / "library.json.gz", cases=8)
    return folder


@pytest.fixture(scope="session")
def analysed():
    def run(path, annotations=None, **settings):
        return analyse(load(path, Progress()), Settings(**settings), annotations or Annotations(), Progress())

    return run
