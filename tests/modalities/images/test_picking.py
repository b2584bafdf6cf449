"""Clicks, boxes and drawing, with and without the network, and what is exported of them."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import roifile

from benchmarks.image_clicks import boxed, cases, clicked, mask_of
from benchmarks.image_volumes import volume_error
from medseg_gui import image
from medseg_gui.core import workspace
from medseg_gui.core.agreement import dice
from medseg_gui.core.progress import Progress
from medseg_gui.core.regions import rasterise
from medseg_gui.modalities import MODALITIES
from medseg_gui.modalities.images.display import Look
from medseg_gui.modalities.images.engine import ENGINE
from medseg_gui.modalities.images.image import Image
from medseg_gui.modalities.images.objects.edits import Boxed, Click, Drawn
from medseg_gui.modalities.images.objects.patches import Patch
from medseg_gui.modalities.images.objects.pipeline import ObjectEditor
from medseg_gui.modalities.images.report.outlines import write_geojson, write_rois
from medseg_gui.modalities.images.settings import Settings
from medseg_gui.modalities.images.stack import Stack


@pytest.fixture(params=["regions", "network"])
def picker(request):
    if request.param == "network":
        request.getfixturevalue("networks")
    return request.param


def edited(rgb, *edits, picker="regions"):
    editor, outline = ObjectEditor(Stack.of(Image(Path(), rgb, rgb)), Settings(picker=picker), Look()), None
    for edit in edits:
        outline = editor.edited(0, outline, edit, Progress())
    return mask_of(outline, rgb.shape[:2])


def sore_on_limb(radius=11):
    y, x = np.indices((256, 256))
    limb, sore = np.hypot((x - 128) / 70, (y - 128) / 118) < 1, np.hypot(x - 120, y - 110) < radius
    rgb = np.full((256, 256, 3), 235.0)
    rgb[limb], rgb[sore] = (195, 135, 110), (180, 95, 85)
    return (rgb + np.random.default_rng(1).normal(0, 3, rgb.shape)).astype(np.uint8), sore, limb


@pytest.mark.parametrize("radius", [8, 11, 25])
@pytest.mark.parametrize("offset", [0, 0.5])
def test_a_click_takes_the_sore_and_not_the_limb(picker, radius, offset):
    rgb, sore, _ = sore_on_limb(radius)
    assert dice(edited(rgb, Click((120 + offset * radius, 110)), picker=picker), sore) > 0.9


def test_a_click_near_a_sores_edge_takes_the_sore_too():
    rgb, sore, _ = sore_on_limb()
    assert dice(edited(rgb, Click((129, 110))), sore) > 0.9


def test_a_speckled_thing_that_touches_its_like_is_closed_off():
    """The merge tree has no such region: speckle joins its parts to the neighbour's first."""
    y, x = np.indices((200, 260))
    thing, neighbour = np.hypot(x - 100, y - 100) < 45, (x > 140) & (abs(y - 100) < 25)
    speckle = np.random.default_rng(0).rayleigh(1, (50, 65)).repeat(4, 0).repeat(4, 1)
    grey = (np.where(thing | neighbour, 45, 90) * speckle).clip(0, 255).astype(np.uint8)
    assert dice(edited(np.dstack([grey] * 3), Click((95, 105))), thing) > 0.88


@pytest.mark.parametrize("point", [(48, 24), (40, 20), (60, 27)])
def test_a_long_even_shape_is_taken_whole_wherever_it_is_clicked(point):
    y, x = np.indices((48, 96))
    oval = np.hypot(x - 48, 2 * (y - 24)) < 20
    grey = np.where(oval, 20, 140) + np.random.default_rng(0).integers(0, 20, oval.shape)
    assert dice(edited(np.dstack([grey] * 3).astype(np.uint8), Click(point)), oval) > 0.97


def test_a_crisp_discs_intensity_holds_no_pixel_from_outside(picker):
    y, x = np.indices((96, 96))
    disc = np.hypot(x - 48, y - 48) < 14
    grey = np.where(disc, 200, 40) + np.random.default_rng(0).integers(0, 5, disc.shape)
    assert np.array_equal(
        edited(np.dstack([grey] * 3).astype(np.uint8), Click((48, 48)), picker=picker), disc
    )


def test_a_step_larger_takes_the_limb(picker):
    rgb, _, limb = sore_on_limb()
    assert max(dice(edited(rgb, Click((120, 110), steps=n), picker=picker), limb) for n in (1, 2)) > 0.95


def test_a_box_and_clicks_add_and_a_right_click_takes_back(picker, shapes):
    rgb, disc, box = shapes
    edits = Boxed((72, 88), (18, 33)), Click((120, 55))
    assert dice(edited(rgb, *edits, picker=picker), disc | box) > 0.95
    assert dice(edited(rgb, *edits, Click((45, 60), False), picker=picker), box) > 0.95


def test_a_later_click_leaves_what_was_drawn_by_hand(picker, shapes):
    square = Drawn(((2, 2), (12, 2), (12, 12), (2, 12)))
    found = edited(shapes[0], square, Click((120, 55)), picker=picker)
    assert found[:20, :20].sum() == 100 and dice(found[:, 20:], shapes[2][:, 20:]) > 0.95


def test_a_brush_covers_a_line_of_its_width_and_erases(shapes):
    line = Drawn(((20, 50), (100, 50)), True, (5, 5))
    assert edited(shapes[0], line).sum() == pytest.approx(800 + np.pi * 25, rel=0.01)
    assert edited(shapes[0], line, Drawn(((60, -20), (60, 200)), False, (3, 3))).sum() == pytest.approx(
        818, abs=5
    )


def test_the_report_says_what_outlined_an_object(picker, picture, medseg):
    found = medseg("image", picture, "--point", "45,60;120,55", "--not-point", "44,58")
    maker = "SAM 2.1 tiny" if picker == "network" else "regions"
    assert (found["picker"], found["objects"][0]["made_by"][0]) == (picker, maker)
    assert found["objects"][0]["pixels"] == pytest.approx(1200, rel=0.1)
    assert (
        image.analyse(picture, point=[(45, 60), (120, 55)], not_point=(44, 58)).values["objects"]
        == found["objects"]
    )


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (("--point", "45"), "X,Y"),
        (("--point", "500,5"), "outside the picture"),
        (("--not-point", "5,5"), "needs an object"),
        (("--frame", "2"), "last one is 1"),
        (("--point", "5,5", "--picker", "network"), "not installed"),
    ],
)
def test_a_bad_prompt_is_refused(picture, refusal, options, said):
    assert said in refusal("image", picture, *options)


def test_an_object_from_the_first_release_ignores_a_later_change_of_method(tmp_path, medseg):
    folder = shutil.copytree(Path(__file__).parents[2] / "stored" / "0.1.0" / "picked", tmp_path / "picked")
    inputs = workspace.load(folder / "work.medseg", MODALITIES).studies["image"].inputs()
    settings = replace(inputs.settings, method="published", megapixels=1)
    result = ENGINE.analyse(
        ENGINE.load(folder / "shapes.png", Progress()), settings, inputs.annotations, Progress()
    )
    then = json.loads((folder / "expected" / "result.json").read_bytes())["objects"]
    assert [each.measures.pixels for each in result.objects] == [each["pixels"] for each in then]


@pytest.mark.parametrize("seed", range(5))
def test_exported_outlines_enclose_exactly_the_masks_pixels(tmp_path, seed):
    mask = np.pad(np.random.default_rng(seed).random((12, 15)) < (0.65 if seed else 1), 3)
    write_geojson([("Sore", 0, Patch.around(mask))], tmp_path / "a.geojson")
    write_rois([("Sore", 0, Patch.around(mask))], False, tmp_path / "a.zip")
    geometry = json.loads((tmp_path / "a.geojson").read_bytes())["features"][0]["geometry"]
    pieces = geometry["coordinates"] if geometry["type"] == "MultiPolygon" else [geometry["coordinates"]]
    (roi,) = roifile.roiread(tmp_path / "a.zip")
    for rings in ([ring for piece in pieces for ring in piece], roi.coordinates(multi=True)):
        assert np.array_equal(np.logical_xor.reduce([rasterise(ring, mask.shape) for ring in rings]), mask)
    assert roi.name == "Sore"


@pytest.mark.real_data
def test_held_out_ultrasound_lesions(data, picker):
    lesions = list(cases(data / "images" / "medical", "breast_ultrasound"))
    assert np.median([clicked(*each, picker, 1) for each in lesions]) > 0.85
    assert np.median([boxed(*each, picker) for each in lesions]) > 0.8


@pytest.mark.parametrize(("kind", "seed"), [("lung nodule", 2), ("kidney cyst", 5)])
def test_a_carried_lesion_shrinks_with_its_slices_and_has_its_volume(kind, seed, picker, tmp_path):
    assert abs(volume_error(tmp_path, kind, seed, picker)) < 4
