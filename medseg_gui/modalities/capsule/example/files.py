"""A short generated study, written as the video that a reading station would export."""

from pathlib import Path

from medseg_gui.core.contract import Example
from medseg_gui.core.files import replacing
from medseg_gui.core.report import write_csv
from medseg_gui.modalities.capsule.example.synthetic import SyntheticStudy
from medseg_gui.modalities.capsule.landmarks.organs import ORGANS
from medseg_gui.modalities.capsule.settings import Annotations, Settings

STUDY = SyntheticStudy([(0, 24), (1, 170), (2, 620), (3, 286)], seed=3, side=200, bleeding=range(560, 566))


def write_example(folder: Path) -> Example[Settings, Annotations]:
    path, labels = folder / "synthetic-capsule-study.avi", folder / "synthetic-capsule-labels.csv"
    if not path.exists():
        with replacing(path) as temporary:
            STUDY.write(temporary)
    if not labels.exists():
        rows = [(frame, ORGANS[STUDY.organs[frame]]) for frame in range(0, len(STUDY.organs), 20)]
        with replacing(labels) as temporary:
            write_csv(temporary, ("frame", "organ"), rows)
    return Example([path], Settings(fps=0.05, samples=40, words=100, labels=labels.resolve()))
