"""DICOM files as scanners write them."""

import numpy as np
import pydicom

DEEP = np.random.default_rng(0).integers(0, 4096, (20, 30), np.uint16)
CT = {"Modality": "CT", "RescaleSlope": 1, "RescaleIntercept": -1024}


def dataset(values=DEEP, photometric="MONOCHROME2", **fields):
    header = pydicom.Dataset()
    header.set_pixel_data(values, photometric, 8 * values.itemsize)
    header.SOPClassUID = pydicom.uid.SecondaryCaptureImageStorage
    header.update(fields)
    return header


def write_dicom(path, values=DEEP, photometric="MONOCHROME2", **fields):
    header = dataset(values, photometric, **fields)
    header.preamble = b"II*\0".ljust(128, b"\0")  # Many scanners write a TIFF header here.
    header.save_as(path, enforce_file_format=True)
    return path


def item(**fields):
    made = pydicom.Dataset()
    made.update(fields)
    return made


def ball(slices=16):
    """Stored CT values of a ball of 10 mm radius, in pixels of 0.5 mm and slices 2 mm apart."""
    z, y, x = np.indices((slices, 96, 96))
    inside = (2 * z - 15) ** 2 + ((y - 47.5) / 2) ** 2 + ((x - 47.5) / 2) ** 2 < 100
    return (1024 + 150 * inside + np.random.default_rng(0).normal(0, 5, z.shape)).astype(np.uint16)


def ball_series(folder, prefix="IM", series="1.2.3"):
    """Neither the names nor the instance numbers are in the order of position."""
    folder.mkdir(exist_ok=True)
    for index, values in enumerate(ball()):
        place = {"ImagePositionPatient": [0, 0, 2 * index], "ImageOrientationPatient": [1, 0, 0, 0, 1, 0]}
        fields = {"SeriesInstanceUID": series, "InstanceNumber": index * 3 % 16, "SliceThickness": 5}
        shown = {"PixelSpacing": [0.5, 0.5], "WindowCenter": 40, "WindowWidth": 400}
        write_dicom(folder / f"{prefix}{index * 5 % 16}", values, **CT, **place, **fields, **shown)
    return folder
