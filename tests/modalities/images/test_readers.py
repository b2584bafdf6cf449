import json
import struct
import zlib

import cv2
import numpy as np
import PIL.Image
import PIL.ImageOps
import pytest
import tifffile

from medseg_gui.core.progress import Progress
from medseg_gui.modalities.images.readers import load
from tests.modalities.images.writing import DEEP, write_dicom


def read(path):
    return load(path, Progress()).read(0)


@pytest.mark.parametrize("name", ["a.png", "a.BMP", "a.tif", "lzw.tif"])
@pytest.mark.parametrize("mode", ["RGB", "RGBA", "L", "P", "1"])
def test_every_lossless_form_gives_its_pixels(shapes, tmp_path, name, mode):
    picture = PIL.Image.fromarray(shapes[0]).convert(mode)
    picture.save(tmp_path / name, compression="tiff_lzw" if "lzw" in name else None)
    assert np.array_equal(read(tmp_path / name).rgb, picture.convert("RGB"))


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.tif", "lzw.tif"])
def test_the_orientation_tag_is_followed(shapes, tmp_path, name, orientation):
    picture = PIL.Image.fromarray(shapes[0])
    picture.getexif()[274] = orientation
    picture.save(tmp_path / name, exif=picture.getexif(), compression="tiff_lzw" if "lzw" in name else None)
    assert np.abs(read(tmp_path / name).rgb.astype(int) - PIL.ImageOps.exif_transpose(picture)).mean() < 4


@pytest.mark.parametrize("name", ["a.png", "a.tif"])
@pytest.mark.parametrize("values", [DEEP, np.dstack([DEEP, DEEP // 2, DEEP // 3])], ids=["grey", "colour"])
def test_sixteen_bits_are_kept_and_stretched_for_show(tmp_path, name, values):
    cv2.imwrite(tmp_path / name, values[..., ::-1] if values.ndim == 3 else values)
    image = read(tmp_path / name)
    assert np.array_equal(image.values, values)
    assert (image.rgb.min(), image.rgb.max()) == (0, 255)


def test_a_tiff_gives_the_specimens_scale_but_not_the_prints(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", DEEP, imagej=True, resolution=(2, 4), metadata={"unit": "um"})
    tifffile.imwrite(tmp_path / "b.ome.tif", DEEP, metadata={"PhysicalSizeX": 0.5, "PhysicalSizeY": 0.25})
    tifffile.imwrite(tmp_path / "c.tif", DEEP, resolution=(300, 300), resolutionunit="inch")
    assert read(tmp_path / "a.tif").spacing == read(tmp_path / "b.ome.tif").spacing == (0.0005, 0.00025)
    assert read(tmp_path / "c.tif").spacing is None


@pytest.mark.parametrize("photometric", ["MONOCHROME1", "MONOCHROME2"])
def test_dicom_rescale_window_polarity_and_spacing(tmp_path, photometric):
    fields = {
        "RescaleSlope": 2,
        "RescaleIntercept": -1000,
        "WindowCenter": [40, 500],
        "WindowWidth": [400, 9],
    }
    path = write_dicom(tmp_path / "IM1", DEEP, photometric, Modality="CT", PixelSpacing=[0.5, 0.25], **fields)
    image = read(path)
    assert np.array_equal(image.values, 2.0 * DEEP - 1000)
    shown = ((image.values - 39.5) / 399 + 0.5).clip(0, 1) * 255
    assert np.abs(image.rgb[..., 0] - (255 - shown if photometric == "MONOCHROME1" else shown)).max() <= 0.51
    assert (image.spacing, image.unit) == ((0.25, 0.5), "HU")


def test_no_identifier_leaves_a_dicom_file(tmp_path, medseg):
    path = write_dicom(tmp_path / "a.dcm", PatientName="Zebedee^Q", PatientID="Zebedee1")
    assert "Zebedee" not in json.dumps(medseg("image", path, "--out", tmp_path / "out"))
    assert not any(b"Zebedee" in file.read_bytes() for file in (tmp_path / "out").iterdir())


@pytest.mark.parametrize("share", [0.02, 0.5, 0.97])
@pytest.mark.parametrize("name", ["a.png", "a.jpg", "a.bmp", "a.tif", "lzw.tif", "a.dcm"])
def test_a_cut_off_image_is_refused(shapes, tmp_path, refusal, name, share):
    path = tmp_path / name
    if name == "a.dcm":
        write_dicom(path, shapes[0], "RGB")
    else:
        PIL.Image.fromarray(shapes[0]).save(path, compression="tiff_lzw" if "lzw" in name else None)
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    line = refusal("image", path)
    assert name in line and "cut off" in line


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [12_000, 100_000])
def test_an_enormous_image_is_refused_from_its_header(picture, refusal, side):
    content = picture.read_bytes()
    header = b"IHDR" + struct.pack(">II", side, side) + content[24:29]
    picture.write_bytes(content[:12] + header + struct.pack(">I", zlib.crc32(header)) + content[33:])
    assert "120 megapixels" in refusal("image", picture)


def test_transparent_pixels_belong_to_no_region(shapes, tmp_path, medseg, refusal):
    rgb, disc, _ = shapes
    PIL.Image.fromarray(np.dstack([rgb, disc * np.uint8(255)])).save(tmp_path / "a.png")
    medseg("image", tmp_path / "a.png", "--out", tmp_path)
    labels = tifffile.imread(tmp_path / "labels.tif")
    assert np.array_equal(labels > 0, disc)
    assert np.bincount(labels[disc]).max() > 0.97 * disc.sum()
    PIL.Image.new("RGBA", (9, 9)).save(tmp_path / "b.png")
    assert "transparent" in refusal("image", tmp_path / "b.png")


@pytest.mark.parametrize("kind", ["int16", "uint32", "float32"])
def test_other_number_types_keep_their_values(tmp_path, kind):
    tifffile.imwrite(tmp_path / "a.tif", DEEP.astype(kind), byteorder=">", compression="zlib")
    assert np.array_equal(read(tmp_path / "a.tif").values, DEEP)


def test_an_imagej_palette_does_not_change_the_intensities(tmp_path):
    values, green = DEEP.astype(np.uint8), np.outer([0, 257, 0], range(256)).astype(np.uint16)
    tifffile.imwrite(tmp_path / "a.tif", values, imagej=True, colormap=green)
    assert np.array_equal(read(tmp_path / "a.tif").values, values)
