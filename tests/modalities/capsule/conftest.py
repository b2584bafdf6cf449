import cv2
import pytest

from medseg_gui.modalities.capsule.example.synthetic import SyntheticStudy


@pytest.fixture(scope="session")
def study():
    return SyntheticStudy([(0, 10), (1, 70), (2, 200), (3, 120)], seed=5, bleeding=range(150, 153))


@pytest.fixture(scope="session")
def video(study, tmp_path_factory):
    return study.write(tmp_path_factory.mktemp("capsule") / "study.avi")


@pytest.fixture
def folder(study, tmp_path):
    (tmp_path / "frames").mkdir()
    for index, frame in enumerate(study.frames()):
        cv2.imwrite(str(tmp_path / "frames" / f"{index + 1}.jpg"), frame)
    return tmp_path / "frames"
