from pathlib import Path

import cv2
import numpy as np
import pytest

from medseg_gui.core.agreement import dice
from medseg_gui.core.progress import Progress
from medseg_gui.modalities.images.example import lesion
from medseg_gui.modalities.images.image import Image
from medseg_gui.modalities.images.measures import measure
from medseg_gui.modalities.images.objects.patches import united
from medseg_gui.modalities.images.pipeline import analyse
from medseg_gui.modalities.images.settings import (
    Annotations,
    PickedOn,
    ScaleLine,
    Settings,
    Stroke,
    Structure,
)
from medseg_gui.modalities.images.stack import Stack

DISC, BOX = Stroke(((45, 60),)), Stroke(((120, 55),))


@pytest.fixture(scope="module")
def image(shapes):
    return Image(Path(), shapes[0], shapes[0], spacing=(0.1, 0.2))


def picked(image, *strokes, **settings):
    """As a format 1 workspace holds an object."""
    on = PickedOn(**{key: value for key, value in settings.items() if key != "threshold"})
    annotations = Annotations(objects=(Structure("", strokes, on),))
    result = analyse(Stack.of(image), Settings(**settings), annotations, Progress())
    return united(result.patches, image.shape)


@pytest.mark.parametrize("method", ["auto", "published"])
def test_clicks_add_and_a_right_click_takes_back(image, shapes, method):
    _, disc, box = shapes
    assert dice(picked(image, DISC, BOX, method=method), disc | box) > 0.96
    assert dice(picked(image, DISC, BOX, Stroke(((49, 56),), False), method=method), box) > 0.96


def test_scribbles_add_and_remove(image, shapes):
    both = Stroke(((35, 60), (55, 65))), Stroke(((110, 50), (130, 60)))
    assert dice(picked(image, *both), shapes[1] | shapes[2]) > 0.96
    assert dice(picked(image, *both, Stroke(((105, 50), (135, 60)), False)), shapes[1]) > 0.96


def test_a_stroke_beside_the_picture_picks_nothing(image):
    assert not picked(image, Stroke(((-9, -9), (-9, 50)))).any()


def test_a_click_can_take_the_region_shown_and_ignores_later_detail(image, shapes):
    background = picked(image, Stroke(((5, 5),), True, 0.7), threshold=0)
    assert dice(background, ~(shapes[1] | shapes[2])) > 0.99


def test_a_large_picture_gets_a_full_size_mask_on_its_real_edge():
    mask = cv2.circle(np.zeros((900, 1200), np.uint8), (600, 450), 200, 1, -1) > 0
    rgb = np.where(mask[..., None], (90, 40, 30), (220, 190, 170)).astype(np.uint8)
    assert dice(picked(Image(Path(), rgb, rgb), Stroke(((600, 450),)), megapixels=0.05), mask) > 0.99


def test_the_working_pixels_steps_do_not_lengthen_a_perimeter():
    disc = cv2.circle(np.full((1500, 1500, 3), 200, np.uint8), (750, 750), 400, (90, 90, 90), -1)
    rgb, click = (
        cv2.GaussianBlur(disc, (0, 0), 9),
        Annotations(objects=(Structure("", (Stroke(((750, 750),)),), PickedOn(megapixels=0.05)),)),
    )
    found = (
        analyse(Stack.of(Image(Path(), rgb, rgb)), Settings(megapixels=0.05), click, Progress())
        .objects[0]
        .measures
    )
    assert found.perimeter == pytest.approx(np.pi * found.equivalent_diameter, rel=0.03)


def test_one_click_picks_a_generated_lesion():
    rgb, mask = lesion(11, (225, 300))
    assert dice(picked(Image(Path(), rgb, rgb), Stroke(((110, 125),))) | (rgb[..., 0] < 100), mask) > 0.93


@pytest.mark.parametrize("spacing", [(1, 1), (0.5, 0.25)])
def test_measures_of_a_disc(spacing):
    y, x = np.indices((400, 400)) * np.reshape(spacing[::-1], (2, 1, 1))
    disc = np.hypot(x - 50.2, y - 50.3) < 40
    found = measure(disc, np.s_[0:400, 0:400], Image(Path(), np.where(disc, -7.0, np.nan), disc), spacing)
    assert (found.area, found.perimeter) == pytest.approx((np.pi * 1600, np.pi * 80), rel=0.015)
    diameters = found.longest_diameter, found.shortest_diameter, found.equivalent_diameter
    assert diameters == pytest.approx([80] * 3, rel=0.015)
    assert found.mean_intensity == -7


def test_measures_of_a_box_with_a_hole():
    mask = np.ones((60, 80), bool)
    mask[20:40, 20:50] = False
    found = measure(mask, np.s_[0:60, 0:80], Image(Path(), np.full((60, 80, 3), 200, np.uint8), mask), (1, 1))
    assert (found.area, found.shortest_diameter, found.mean_intensity) == pytest.approx((4200, 60, 200))
    assert (found.perimeter, found.longest_diameter) == pytest.approx((380, 100), rel=0.015)


def test_the_users_scale_outranks_the_files(image):
    line = Annotations(scale=ScaleLine((0, 0), (0, 10), 4))
    assert analyse(Stack.of(image), Settings(), Annotations(), Progress()).scale.spacing == (0.1, 0.2)
    assert analyse(Stack.of(image), Settings(), line, Progress()).scale.spacing == pytest.approx((0.2, 0.4))
    assert analyse(Stack.of(image), Settings(pixel_size=5), line, Progress()).scale.spacing == pytest.approx(
        (0.005, 0.01)
    )


def test_a_mask_file_is_compared(picture, shapes, medseg, refusal, tmp_path):
    mask = tmp_path / "mask.png"
    cv2.imwrite(mask, shapes[1] * np.uint8(255))
    assert medseg("image", picture, "--reference", mask)["agreement"]["dice"] > 0.96
    cv2.imwrite(mask, np.ones((5, 5), np.uint8))
    assert "5 × 5" in refusal("image", picture, "--reference", mask)


def test_a_right_click_parts_a_core_from_what_surrounds_it():
    rgb, _ = lesion(3, (225, 300))
    core = picked(Image(Path(), rgb, rgb), Stroke(((168, 103),)), Stroke(((110, 125),), False))
    assert dice(core, rgb[..., 0] < 110) > 0.9
