"""Stacks, channels, compressions and scales."""

import shutil
from pathlib import Path

import imagecodecs
import nibabel
import numpy as np
import PIL.Image
import pydicom
import pytest
import tifffile
from pydicom.encaps import encapsulate
from pydicom.fileset import FileSet

from medseg_gui import image
from medseg_gui.core.contract import Fit
from medseg_gui.core.errors import SourceChanged, UserError
from medseg_gui.core.progress import Progress
from medseg_gui.modalities import MODALITIES
from medseg_gui.modalities.images import MODALITY
from medseg_gui.modalities.images.display import Look
from medseg_gui.modalities.images.readers import load
from medseg_gui.modalities.images.scale import PixelScale
from medseg_gui.modalities.images.settings import Ruler
from tests.modalities.images.writing import CT, DEEP, ball, ball_series, dataset, item, write_dicom

Y, X = np.indices((96, 96)) + 0.5
DISC = (np.hypot(X - 48, Y - 48) < 15) * np.uint8(200)
SAMPLES = Path(pydicom.__file__).parent / "data" / "test_files"


def frames(path):
    stack = load(path, Progress())
    return np.array([stack.read(each).values for each in range(len(stack))])


def tab_for(path):
    return max(MODALITIES, key=lambda each: each.recognise(path)).name


def test_a_series_is_one_source_in_order_of_position_and_a_ball_has_its_volume(tmp_path, medseg):
    folder = ball_series(tmp_path / "ct")
    shutil.copy(folder / "IM3", folder / "IM3 copy")
    assert tab_for(folder) == "image" and np.array_equal(frames(folder), ball() - 1024.0)
    found = medseg("image", folder, "--frame", 8, "--point", "48,48")
    (picked,) = found["objects"]
    assert found["frames"] == 16 and [each["frame"] for each in picked["slices"]] == list(range(4, 14))
    assert picked["volume_mm3"] == pytest.approx(4 / 3 * np.pi * 1000, rel=0.04)
    assert not any("first or last slice" in text for text in found["notices"])


def test_a_volume_that_the_scan_cuts_off_says_so(tmp_path):
    nibabel.Nifti1Image(ball()[6:].T, np.diag([0.5, 0.5, 2, 1])).to_filename(tmp_path / "half.nii")
    notices = image.analyse(tmp_path / "half.nii", frame=2, point=(48, 48)).values["notices"]
    assert any("first or last slice" in text for text in notices)


def test_two_series_stay_apart_and_a_missing_slice_is_named(tmp_path):
    folder = ball_series(ball_series(tmp_path / "ct"), "B", "1.2.4")
    (folder / "B5").unlink()
    stack = load(folder, Progress())
    assert [len(each.frames) for each in stack.series] == [16, 15]
    assert "unevenly spaced" in stack.notices[0].text


def test_a_slice_that_is_replaced_is_not_read(tmp_path):
    stack = load(ball_series(tmp_path / "ct"), Progress())
    write_dicom(tmp_path / "ct" / "IM5")
    with pytest.raises(SourceChanged):
        stack.read(1)


def test_pictures_that_stand_alone_stay_a_batch(tmp_path):
    files = [write_dicom(tmp_path / f"{name}.dcm", PatientID=name) for name in "ab"]
    assert MODALITY.expand(tmp_path) == files


def test_a_dicomdir_opens_its_series(tmp_path):
    disc = FileSet()
    for file in ball_series(tmp_path / "ct").iterdir():
        header = pydicom.dcmread(file)
        header.update(item(PatientID="1", StudyDate="20200101", StudyTime="10", StudyID="1", SeriesNumber=1))
        header.StudyInstanceUID = "1.2"
        disc.add(header)
    disc.write(tmp_path / "disc")
    (source,) = MODALITY.expand(tmp_path / "disc")
    assert np.array_equal(frames(source), ball() - 1024.0) and len(MODALITY.companions(source)) == 16


def test_each_frame_of_an_enhanced_file_has_its_own_place_and_rescale(tmp_path):
    groups = [
        item(
            PlanePositionSequence=[item(ImagePositionPatient=[0, 0, -3 * index])],
            PixelValueTransformationSequence=[item(RescaleSlope=index + 1, RescaleIntercept=0)],
        )
        for index in range(3)
    ]
    shared = [item(PlaneOrientationSequence=[item(ImageOrientationPatient=[1, 0, 0, 0, 1, 0])])]
    fields = {"PerFrameFunctionalGroupsSequence": groups, "SharedFunctionalGroupsSequence": shared}
    path = write_dicom(tmp_path / "a.dcm", np.stack([DEEP] * 3), **fields)
    assert np.array_equal(frames(path), [3 * DEEP, 2 * DEEP, DEEP])
    assert load(path, Progress()).series[0].thickness(1) == 3


def test_a_cine_has_no_volume(tmp_path):
    path = write_dicom(tmp_path / "a.dcm", np.stack([DISC] * 4), FrameTime=33, PixelSpacing=[1, 1])
    (picked,) = image.analyse(path, point=(48, 48)).values["objects"]
    assert len(picked["slices"]) == 4 and picked["volume_mm3"] is None


@pytest.mark.parametrize("name", ["a.nii", "a.nii.gz"])
@pytest.mark.parametrize("sign", [1, -1])
def test_nifti_is_shown_the_same_way_however_it_is_stored(tmp_path, name, sign):
    shown = np.stack([DEEP, DEEP // 2, DEEP // 3])
    stored = shown.T[::-sign, ::-sign]
    nibabel.save(nibabel.Nifti1Image(stored, np.diag([0.5 * sign, 0.25 * sign, 3, 1])), tmp_path / name)
    stack = load(tmp_path / name, Progress())
    assert np.array_equal(frames(tmp_path / name), shown)
    assert (stack.read(0).spacing, stack.series[0].thickness(0)) == ((0.5, 0.25), 3)


@pytest.mark.parametrize("compression", [None, "lzw"])
def test_a_tiff_stack_has_slices_and_channels(tmp_path, compression):
    values = np.stack([[DEEP + z, DEEP // 2] for z in range(5)])
    about = {"axes": "ZCYX", "unit": "um", "spacing": 4}
    path = tmp_path / "a.tif"
    tifffile.imwrite(path, values, imagej=True, resolution=(2, 2), metadata=about, compression=compression)
    assert tab_for(path) == "image" and np.array_equal(frames(path), np.moveaxis(values, 1, -1))
    assert load(path, Progress()).series[0].thickness(2) == pytest.approx(0.004)


@pytest.mark.parametrize(
    ("syntax", "encode"),
    [
        (pydicom.uid.JPEGLSLossless, imagecodecs.jpegls_encode),
        (pydicom.uid.JPEGLosslessSV1, lambda v: imagecodecs.jpeg8_encode(v, lossless=True, bitspersample=16)),
    ],
)
def test_lossless_compressions_give_the_stored_values(tmp_path, syntax, encode):
    header = dataset(
        DEEP, PixelData=encapsulate([bytes(encode(DEEP))]), RescaleSlope=None, RescaleIntercept=None
    )
    header.file_meta.TransferSyntaxUID = syntax
    header.save_as(tmp_path / "a.dcm", enforce_file_format=True)
    assert np.array_equal(frames(tmp_path / "a.dcm")[0], DEEP)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", ["MR_small_jpeg_ls_lossless", "MR_small_jp2klossless", "MR_small_bigendian"])
def test_pydicoms_compressed_samples_equal_the_plain_one(name):
    assert np.array_equal(
        frames(SAMPLES / f"{name}.dcm")[0], pydicom.dcmread(SAMPLES / "MR_small.dcm").pixel_array
    )


def test_a_nodule_that_the_first_window_hides_is_seen_and_picked(tmp_path):
    stored = np.where(DISC, 424, 174).astype(np.uint16)
    path = write_dicom(tmp_path / "a.dcm", stored, **CT, WindowCenter=[40, -600], WindowWidth=[400, 1500])
    assert load(path, Progress()).shown(0, Look()).rgb[48, 48, 0] == pytest.approx(128, abs=1)
    stored[:, :24] = 1064  # With this much soft tissue the first window stays.
    write_dicom(path, stored, **CT, WindowCenter=[40, -600], WindowWidth=[400, 1500])
    assert image.analyse(path, point=(48, 48)).values["objects"][0]["mean_intensity"] == pytest.approx(
        -600, abs=15
    )


def test_one_stain_in_one_colour_keeps_its_value(tmp_path):
    PIL.Image.fromarray(np.dstack([0 * DISC, 0 * DISC, DISC])).save(tmp_path / "a.png")
    (picked,) = image.analyse(tmp_path / "a.png", point=(48, 48)).values["objects"]
    assert picked["mean_intensity"] == picked["channels"][2]["mean"] == pytest.approx(200, abs=6)


def test_tall_pixels_leave_a_disc_round(tmp_path):
    path = write_dicom(tmp_path / "a.dcm", DISC[::2], PixelAspectRatio=[2, 1])
    (picked,) = image.analyse(path, point=(48, 24)).values["objects"]
    assert (picked["longest_diameter"], picked["shortest_diameter"]) == pytest.approx((30, 30), abs=2)


@pytest.mark.parametrize(
    ("fields", "size", "said"),
    [
        ({"EstimatedRadiographicMagnificationFactor": 1.8}, 0.1, "magnification of 1.8"),
        ({"DistanceSourceToDetector": 900, "DistanceSourceToPatient": 600}, 0.12, "magnification of 1.5"),
        ({"PixelSpacing": [0.18, 0.18]}, 0.18, "at the detector"),
        ({"PixelSpacing": [0.15, 0.15], "EstimatedRadiographicMagnificationFactor": 1.8}, 0.15, ""),
    ],
)
def test_a_radiographs_scale(tmp_path, fields, size, said):
    found = load(write_dicom(tmp_path / "a.dcm", ImagerPixelSpacing=[0.18, 0.18], **fields), Progress()).read(
        0
    )
    assert found.spacing == pytest.approx((size, size))
    assert [said in each.text for each in found.notices] == ([True] if said else [])


def test_each_ultrasound_region_has_its_own_scale_and_time_has_none(tmp_path):
    def region(left, unit, step):
        place = {"RegionLocationMinX0": left, "RegionLocationMaxX1": left + 31, "RegionLocationMaxY1": 95}
        units = {"PhysicalUnitsXDirection": unit, "PhysicalUnitsYDirection": 3}
        return item(**place, **units, PhysicalDeltaX=step, PhysicalDeltaY=step)

    regions = [region(0, 3, 0.02), region(32, 3, 0.04), region(64, 4, 0.01)]
    path = write_dicom(tmp_path / "a.dcm", DISC, SequenceOfUltrasoundRegions=regions)
    scale = PixelScale.of(load(path, Progress()).read(0), None, None)
    lines = [(5, 5, 25, 5), (37, 5, 57, 5), (70, 5, 70, 25), (70, 5, 90, 5), (5, 5, 57, 5)]
    assert [scale.read(Ruler("", (each[:2], each[2:]))) for each in lines] == [4, 8, 2, None, None]
    area = image.analyse(path, point=(48, 48)).values["objects"][0]["area"]
    assert area == pytest.approx(np.pi * 36, rel=0.04)


@pytest.mark.parametrize(
    ("options", "size"),
    [
        ({"imagej": True, "resolution": (2, 0.002), "metadata": {"unit": "um", "yunit": "nm"}}, 0.0005),
        ({"imagej": True, "resolution": (2, 2), "metadata": {"unit": "Millimetres"}}, 0.5),
        ({"description": "Aperio Image Library|AppMag = 20|MPP = 0.4990", "metadata": None}, 0.000499),
        ({"resolution": (20000, 20000), "resolutionunit": "centimeter"}, 0.0005),
    ],
)
def test_a_microscopes_scale(tmp_path, options, size):
    tifffile.imwrite(tmp_path / "a.tif", DEEP, **options)
    assert load(tmp_path / "a.tif", Progress()).read(0).spacing == pytest.approx((size, size))


def test_a_cut_off_volume_is_refused(tmp_path):
    nibabel.save(nibabel.Nifti1Image(ball(), np.eye(4)), path := tmp_path / "a.nii.gz")
    path.write_bytes(path.read_bytes()[:5000])
    assert MODALITY.recognise(path) == Fit.LIKELY
    with pytest.raises(UserError, match="cut off"):
        load(path, Progress())
