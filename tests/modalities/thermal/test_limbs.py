"""Cold digits, what is no body, and the templates."""

import cv2
import numpy as np
import pytest

from medseg_gui import thermal
from medseg_gui.core.agreement import dice
from medseg_gui.core.errors import UserError
from medseg_gui.core.progress import Progress
from medseg_gui.core.regions import Region, box_corners, rasterise, with_corner_at
from medseg_gui.modalities.thermal import clicking
from medseg_gui.modalities.thermal.automatic.body import find_body
from medseg_gui.modalities.thermal.example.limbs import Limb
from medseg_gui.modalities.thermal.example.synthetic import Infant
from medseg_gui.modalities.thermal.report import figures
from medseg_gui.modalities.thermal.settings import Annotations
from medseg_gui.modalities.thermal.templates.fitting import template_of
from tests.modalities.thermal.test_analysis import analysed, square


def digits_dice(limb):
    """Within a margin of the true digits, so that spilling over counts as much as missing."""
    digits, margin = limb.digits().any(axis=0), np.ones((limb.shape[0] // 20,) * 2)
    near = (cv2.dilate(digits.view(np.uint8), margin) > 0) & (digits | ~limb.mask())
    return dice(find_body(limb.celsius()) & near, digits)


@pytest.mark.parametrize("kind", ["hand", "sole"])
@pytest.mark.parametrize("below", [3, 8])
def test_digits_colder_than_the_room_belong_to_the_body(kind, below):
    assert digits_dice(Limb(below, kind, room=23, coldest=23 - below, turn=2 * below)) > 0.9


@pytest.mark.real_data
def test_a_hand_after_a_cold_challenge_is_whole(data):
    found = thermal.analyse(data.parent / "cases/thermal/after_cold_challenge.csv")
    assert found.values["body"]["mean"] == pytest.approx(23.0, abs=0.1)
    assert found.values["asymmetry"] is None


def test_a_cold_object_beside_the_hand_is_not_skin():
    hand = Limb(1, coldest=28)
    celsius = hand.celsius()
    celsius[150:200, 20:70] = 15
    assert dice(find_body(celsius), hand.mask()) > 0.98


@pytest.mark.parametrize("options", [{}, {"method": "published"}, {"threshold": 30}])
def test_what_is_hotter_than_skin_is_no_body(options):
    scene = np.random.default_rng(0).normal(22, 0.05, (60, 80)).astype(np.float32)
    scene[20:40, 30:50] = 70
    found = thermal.analyse(scene, **options).values
    assert found["body"]["mean"] is None and "No body" in " ".join(found["notices"])


def test_a_hot_object_does_not_hide_the_hand():
    hand = Limb(1, coldest=28)
    celsius = hand.celsius()
    celsius[150:200, 20:70] = 70
    assert dice(find_body(celsius), hand.mask()) > 0.98


def test_spots_boxes_and_ellipses_cover_what_geometry_says():
    ramp = np.tile(20 + np.arange(100) / 10, (80, 1))
    corners = box_corners((60, 50), (20, 20))
    drawn = [Region(corners, "measure", form=form) for form in ("box", "ellipse")]
    box, ellipse, spot = analysed(
        ramp, Annotations((*drawn, Region(((10.9, 5.1),), "measure", form="spot")))
    ).regions
    assert len(box.values) == 1200 and len(ellipse.values) == pytest.approx(np.pi * 300, rel=0.01)
    assert ellipse.mean == pytest.approx(23.95, abs=0.01) and (len(spot.values), spot.mean) == (
        9,
        pytest.approx(21),
    )
    np.testing.assert_allclose(with_corner_at(corners, 0, (70, 55)), box_corners((70, 55), (20, 20)))


def test_a_region_has_one_colour_on_the_picture_and_in_its_chart():
    drawn = [square(left, 20, 5, "measure", name=str(left)) for left in (-50, 10, 30)]
    result = analysed(Infant().celsius(), Annotations(tuple(drawn)))
    in_chart = {line.label: line.colour for line in figures.histogram_figure(result).layers}
    on_picture = {line.label: line.colour for line in figures.region_lines(result.measured)}
    assert [in_chart[name] for name in ("10", "30")] == [on_picture[name] for name in ("10", "30")]


@pytest.mark.parametrize(("mirrored", "turn"), [(False, 0), (True, 70)])
def test_the_hands_template_finds_each_digit(mirrored, turn):
    hand = Limb(7, shape=(300, 300), mirrored=mirrored, turn=turn)
    result = analysed(hand.celsius(), template="hand")
    assert [each.name for each in result.measured][::4] == ["Thumb", "Little finger"]
    for region, digit in zip(result.measured, hand.digits(), strict=False):
        assert dice(rasterise(region.polygon, hand.shape) & result.body.mask, digit) > 0.85


@pytest.mark.parametrize(("mirrored", "turn"), [(False, 0), (True, 170)])
def test_the_soles_template_finds_the_great_toe(mirrored, turn):
    sole = Limb(7, "sole", mirrored=mirrored, turn=turn, coldest=27)
    celsius = sole.celsius() + 5 * sole.digits()[0]
    regions = analysed(celsius, template="sole").regions
    assert max(regions, key=lambda each: each.mean).name == "Great toe" and len(regions) == 8


def test_the_infants_template_gives_core_minus_periphery():
    mask = Infant(3).mask()
    thick = cv2.dilate(cv2.erode(mask.view(np.uint8), np.ones((31, 31))), np.ones((45, 45))) > 0
    found = thermal.analyse(np.where(mask, np.where(thick, 36.5, 33.0), 24), template="infant").values
    assert found["core_to_periphery"] == pytest.approx(3.5, abs=0.15) and len(found["regions"]) == 5


def test_a_template_for_another_body_gives_no_regions():
    found = thermal.analyse(Infant().celsius(), template="sole").values
    assert not found["regions"] and "does not fit" in " ".join(found["notices"])


def test_a_saved_template_fits_the_other_hand(tmp_path):
    first, second = Limb(1), Limb(2, shape=(360, 400), mirrored=True, turn=25)
    tip = np.argwhere(first.digits()[1]).mean(axis=0)[::-1]
    template_of(first.mask(), [Region((tuple(tip.tolist()),), "measure", name="Index", form="spot")]).save(
        tmp_path / "t.json"
    )
    (region,) = analysed(second.celsius(), template_file=tmp_path / "t.json").measured
    assert region.name == "Index" and second.digits()[1][rasterise(region.polygon, second.shape)].all()
    (tmp_path / "t.json").write_text('{"format": 1, "outline": [], "regions": []}')
    with pytest.raises(UserError, match="damaged"):
        analysed(second.celsius(), template_file=tmp_path / "t.json")


def test_a_click_adds_what_was_missed_and_removes_what_does_not_belong(networks):
    hand = Limb(1, coldest=28)
    celsius, blob = hand.celsius(), cv2.circle(np.zeros(hand.shape, np.uint8), (50, 170), 25, 1, -1) > 0
    celsius[blob] = 29
    embedding = clicking.embed(celsius, Progress())
    for mask, inside in ((hand.mask(), True), (hand.mask() | blob, False)):
        region = clicking.correction_at((50, 170), embedding, mask, Progress())
        assert region.inside == inside and dice(rasterise(region.points, hand.shape), blob) > 0.9
