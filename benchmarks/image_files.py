"""DICOM for the Images tab: pydicom's sample files, and a generated CT of 500 slices."""

import time
import warnings
from contextlib import suppress
from pathlib import Path

import numpy as np
import pydicom
from pydicom.pixels.processing import apply_color_lut, apply_modality_lut

from benchmarks.harness import duration, window
from medseg_gui.core.errors import UserError
from medseg_gui.core.progress import Progress
from medseg_gui.modalities.images.readers import load
from tests import driving
from tests.modalities.images.writing import CT, write_dicom


def dicom_samples():
    pictures, refused, compared, differing = 0, [], 0, []
    warnings.simplefilter("ignore")
    for path in sorted((Path(pydicom.__file__).parent / "data").rglob("*.dcm")):
        header = pydicom.dcmread(path, force=True)
        if "PixelData" not in header:
            continue
        pictures += 1
        try:
            stack = load(path, Progress())
            ours = np.squeeze([stack.read(frame).values for frame in range(len(stack))])
        except UserError:
            refused.append(path.name)
            continue
        with suppress(Exception):  # pydicom alone has no decoder for some.
            theirs = np.squeeze(_values(header))
            compared += 1
            if not np.allclose(ours, theirs):
                differing.append(path.name)
    yield "pydicom's samples that open", f"{pictures - len(refused)} of {pictures}; refused: {refused}"
    yield (
        "Of those, equal to pydicom's own values",
        f"{compared - len(differing)} of {compared}; not: {differing}",
    )


def _values(header):
    if header.PhotometricInterpretation == "PALETTE COLOR":
        return apply_color_lut(header.pixel_array, header)[..., :3]
    return apply_modality_lut(header.pixel_array, header) * float(header.get("DoseGridScaling", 1))


def ct_speed(folder):
    (series := folder / "ct").mkdir()
    y, x = np.indices((512, 512))
    body = 1024 * (np.hypot(x - 256, (y - 256) * 1.3) < 220) + np.random.default_rng(0).integers(
        0, 60, x.shape
    )
    shown_as = {
        "PixelSpacing": [0.7, 0.7],
        "WindowCenter": 40,
        "WindowWidth": 400,
        "SeriesInstanceUID": "1.2",
    }
    for index in range(500):
        place = {"ImagePositionPatient": [0, 0, index], "ImageOrientationPatient": [1, 0, 0, 0, 1, 0]}
        write_dicom(series / f"IM{index}", body.astype(np.uint16), **CT, **place, **shown_as)
    with window("image") as shown:
        yield "Drop, a CT of 500 slices", shown.time_drop(series)
        view, started = shown.tab.workbench.view, time.perf_counter()
        for frame in range(1, 200):
            view.timeline.go_to(frame)
            view.viewer.canvas.viewport().repaint()
        each = (time.perf_counter() - started) / 199
        driving.settle(view.window())
        yield "Scrolling it", f"{1 / each:.0f} slices/s ({duration(each)} each)"
