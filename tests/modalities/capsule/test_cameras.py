"""What must not move a landmark: the camera, bile, radio noise, and a later confirmation."""

import cv2
import numpy as np
import pytest

from benchmarks import capsule_studies as studies
from medseg_gui import capsule
from medseg_gui.core.progress import Progress
from medseg_gui.modalities.capsule.automatic.features import measure
from medseg_gui.modalities.capsule.automatic.signs import find_cuts
from medseg_gui.modalities.capsule.landmarks.cuts import bounds_from
from medseg_gui.modalities.capsule.readers.footage import load
from medseg_gui.modalities.capsule.settings import Annotations, Confirmation


def thumbnails(path):
    footage = load(path, Progress())
    while not footage.finished:
        footage.measure_more()
    small = [footage.field.thumbnail(footage.picture(frame))[..., ::-1] for frame in range(len(footage))]
    return np.array(small), footage.field.thumbnail_mask


def entries(pictures, mask):
    features = measure(pictures, mask)
    assert not features["noise"].any()
    return find_cuts(features, bounds_from(Annotations(), len(features))).entries


def test_another_camera_moves_no_landmark(video):
    pictures, mask = thumbnails(video)
    for camera in studies.CAMERAS:
        assert entries(studies.through_camera(pictures, *camera), mask) == pytest.approx((10, 80, 280), abs=2)


@pytest.mark.real_data
@pytest.mark.parametrize("name", studies.KVASIR)
def test_neither_a_camera_nor_bile_moves_a_real_landmark(data, name):
    pictures, mask = thumbnails(data / "capsule" / "kvasir_capsule" / name)
    plain = entries(pictures, mask)
    assert all(entries(studies.through_camera(pictures, *each), mask) == plain for each in studies.CAMERAS)
    stomach = studies.kvasir_organs(data, name) == 1
    pictures[stomach] = studies.through_camera(pictures[stomach], (0.55, 1, 1), 1)
    assert entries(pictures, mask) == plain


@pytest.mark.real_data
@pytest.mark.parametrize("with_network", [False, True])
def test_another_cameras_small_bowel_is_small_bowel(data, request, with_network):
    if with_network:
        request.getfixturevalue("networks")
    result = capsule.analyse(data.parent / "cases" / "capsule" / "small_bowel_only")
    assert set(result.arrays["organs"]) == {2} and result.values["network"] == with_network
    assert not any(each["sure"] for each in result.values["transit"].values())


def test_a_whole_study_is_given_a_stomach():
    features = studies.drawn([(1, 400), (2, 4000)], 0)[1].copy()
    features["relief"][:400] -= 0.7
    features["yellow"][:400] += 0.5
    assert find_cuts(features, bounds_from(Annotations(), 4400)).entries[1] == pytest.approx(400, abs=15)


@pytest.mark.parametrize("duodenal", [330, 700, 1500, 2300])
def test_a_late_duodenum_leaves_the_gastric_landmark(duodenal):
    features = studies.drawn([(0, 20), (1, 300), (2, 2000), (3, 900)], 4)[1]
    marks = Annotations((Confirmation("duodenal", duodenal),))
    assert find_cuts(features, bounds_from(marks, len(features))).entries[:2] == (20, duodenal)


def test_radio_noise_is_set_aside(folder):
    random = np.random.default_rng(0)
    for number in range(300, 400):
        shape = [(160, 160, 3), (160, 160, 1), (20, 20, 3), (160, 1, 3)][number % 4]
        noise = cv2.resize(
            random.integers(0, 256, shape, np.uint8), (160, 160), interpolation=cv2.INTER_NEAREST
        )
        cv2.imwrite(str(folder / f"{number - 150}.jpg"), noise)
    values = capsule.analyse(folder).values
    assert values["unusable_frames"] == 100 and "noise" in " ".join(values["notices"])
    assert values["landmarks"] == {"gastric": 10, "duodenal": 80, "caecal": 280}
    assert not set(values["gallery"]) & set(range(149, 249))
