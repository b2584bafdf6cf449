"""Every exported number, against scikit-image and plain geometry."""

import csv
import json
import os
import shutil
import sys
from dataclasses import replace

import cv2
import numpy as np
import pytest
import tifffile
from scipy import ndimage
from skimage.measure import regionprops

from medseg_gui import image
from medseg_gui.core.export import writers_of
from medseg_gui.core.progress import Progress
from medseg_gui.core.regions import Region
from medseg_gui.core.report import ReportOptions
from medseg_gui.modalities.images.engine import ENGINE
from medseg_gui.modalities.images.settings import Annotations, Settings, Stroke, Structure

CLICKS = Annotations(
    objects=(Structure("Disc", (Stroke(((45, 60),)),)), Structure("Box", (Stroke(((120, 55),)),)))
)
OUTLINE = Region(((100, 40), (140, 40), (140, 100), (100, 100)))


@pytest.fixture
def exported(picture, tmp_path):
    data = ENGINE.load(picture, Progress())
    result = ENGINE.analyse(data, Settings(pixel_size=500), replace(CLICKS, regions=(OUTLINE,)), Progress())
    for name, write in writers_of(ENGINE.report(data, result, ReportOptions("A")), None).items():
        write(tmp_path / name)
    return json.loads((tmp_path / "result.json").read_bytes())


def test_the_measures_are_those_of_the_exported_masks(exported, shapes, tmp_path):
    pages = tifffile.imread(tmp_path / "objects.tif") > 0
    rows = list(csv.reader((tmp_path / "objects.csv").read_text(encoding="utf-8-sig").splitlines()))[1:]
    luma = shapes[0] @ [0.299, 0.587, 0.114]
    geometry = [(np.pi * 25, 25, 25), (70, 25, 15)]  # Perimeter, longest and shortest, at 0.5 mm a pixel.
    for page, found, row, truth, lengths in zip(
        pages, exported["objects"], rows, shapes[1:], geometry, strict=True
    ):
        (peer,) = regionprops(page.astype(int), luma, spacing=0.5)
        assert (page != truth).sum() < 0.03 * truth.sum()
        assert [
            found[key] for key in ("pixels", "area", "equivalent_diameter", "mean_intensity")
        ] == pytest.approx([peer.num_pixels, peer.area, peer.equivalent_diameter_area, peer.intensity_mean])
        measured = [found[key] for key in ("perimeter", "longest_diameter", "shortest_diameter")]
        assert measured == pytest.approx(lengths, rel=0.04)
        assert [row[0], *map(float, row[1:14])] == pytest.approx(list(found.values())[:14])
        assert [found[f"{key}_intensity"] for key in ("sd", "min", "max")] == pytest.approx(
            [luma[page].std(ddof=1), peer.intensity_min, peer.intensity_max]
        )
        assert (found["centroid_y"], found["centroid_x"]) == pytest.approx(np.add(peer.centroid, 0.25))
        assert found["circularity"] == pytest.approx(min(1, 4 * np.pi * peer.area / measured[0] ** 2))
        by_channel = [[c.mean(), c.std(ddof=1), c.min(), c.max()] for c in shapes[0][page].T]
        assert list(map(float, row[14:])) == pytest.approx(np.ravel(by_channel))
    assert np.array_equal(cv2.imread(tmp_path / "mask.png", 0) > 0, pages.any(axis=0))
    assert (exported["height"], exported["width"], exported["working_size"]) == (120, 160, [160, 120])
    assert (exported["unit"], exported["pixel_size_mm"]) == ("mm", [0.5, 0.5])


def test_the_agreement_is_that_of_the_exported_mask(exported, tmp_path):
    ours, theirs = cv2.imread(tmp_path / "mask.png", 0) > 0, np.zeros((120, 160), bool)
    theirs[40:100, 100:140] = True
    rims = [mask & ~ndimage.binary_erosion(mask) for mask in (ours, theirs)]
    distances = np.concatenate([ndimage.distance_transform_edt(~a)[b] for a, b in (rims, rims[::-1])])
    shared = (ours & theirs).sum()
    assert exported["agreement"] == pytest.approx(
        {
            "dice": 2 * shared / (ours.sum() + theirs.sum()),
            "iou": shared / (ours | theirs).sum(),
            "boundary_distance": distances.mean(),
            "hausdorff_95": np.percentile(distances, 95),
        },
        rel=1e-4,
    )


def test_the_regions_are_the_shapes_and_lie_within_the_boundaries(exported, shapes, tmp_path):
    labels, lines = tifffile.imread(tmp_path / "labels.tif"), cv2.imread(tmp_path / "boundaries.png", 0)
    assert np.unique(labels).tolist() == [1, 2, 3] and exported["regions"] == 3
    assert all(
        ((labels == labels[mask][mask.sum() // 2]) != mask).sum() < 0.03 * mask.sum() for mask in shapes[1:]
    )
    borders = (np.diff(labels, axis=0, append=labels[-1:]) != 0) | (
        np.diff(labels, append=labels[:, -1:]) != 0
    )
    assert np.array_equal(lines > 255 * (1 - exported["threshold"]), borders)


def test_a_script_takes_an_array(shapes, picture):
    from_array, from_file = image.analyse(shapes[0]), image.analyse(picture)
    assert np.array_equal(from_array.arrays["picture"], shapes[0])
    assert np.array_equal(from_array.arrays["labels"], from_file.arrays["labels"])


@pytest.mark.real_data
def test_a_script_and_the_command_agree_on_a_real_picture(data, medseg):
    path = data / "images" / "medical" / "wounds" / "0001.png"
    mask = path.with_name("0001_mask.png")
    assert image.analyse(path, reference=str(mask)).values == medseg("image", path, "--reference", mask)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow only Unicode names")
def test_a_latin_1_name_opens(picture, medseg, tmp_path):
    path = shutil.copy(picture, tmp_path / os.fsdecode(b"caf\xe9.png"))
    assert medseg("image", path, "--out", tmp_path / "out")["regions"] == 3


@pytest.mark.parametrize(
    ("pixel_size", "area", "unit"), [(500, 300, "mm²"), (0.5, 300, "µm²"), (None, 1200, "px²")]
)
def test_the_headline_is_the_area_in_a_fitting_unit(pixel_size, area, unit, picture):
    box = Annotations(objects=CLICKS.objects[1:])
    result = ENGINE.analyse(
        ENGINE.load(picture, Progress()), Settings(pixel_size=pixel_size), box, Progress()
    )
    headline = ENGINE.summarise(result).metrics[0]
    assert (headline.value, headline.unit) == (pytest.approx(area, rel=0.02), unit)
