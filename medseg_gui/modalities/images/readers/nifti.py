"""NIfTI volumes, slice by slice as they were stored, and turned as radiologists view them."""

import math
from pathlib import Path

import nibabel
import numpy as np
from numpy.lib.recfunctions import structured_to_unstructured

from medseg_gui.core.errors import UserError, reading
from medseg_gui.core.report import Notice
from medseg_gui.modalities.images.image import Image, check_size, range_of
from medseg_gui.modalities.images.readers.pictures import as_image
from medseg_gui.modalities.images.stack import MAX_BYTES, Stack, equal_series

_MILLIMETRES = {"meter": 1000, "mm": 1, "micron": 0.001, "unknown": 1}
_BEST_DEFLATE = 1032  # Nothing is compressed further than by this factor.


def read_nifti(path: Path) -> Stack:
    with reading(path, "NIfTI file"):
        file = nibabel.load(path, mmap=False)
        header, size = file.header, math.prod(file.shape) * file.get_data_dtype().itemsize
        check_size(file.shape[0], file.shape[1], path)
        if size > MAX_BYTES:
            raise UserError(
                f"it holds more than {MAX_BYTES // 2**30} GB of pixels, which is the limit.", path
            )
        if size > path.stat().st_size * (_BEST_DEFLATE if path.suffix.lower() == ".gz" else 1):
            raise EOFError
        stored = file.dataobj.get_unscaled().reshape(*file.shape[:2], -1, order="F")
        slope, intercept = file.dataobj.slope, file.dataobj.inter
        unit = header.get_xyzt_units()[0]
        sizes = [float(each) * _MILLIMETRES[unit] for each in (*header.get_zooms(), 0)[:3]]
        across, down = 0, 1
        if header["sform_code"] or header["qform_code"]:
            # Columns run to the patient's left or back, and rows to the back or the feet.
            axes = nibabel.io_orientation(file.affine)
            stored = np.flip(stored, tuple(axis for axis in (0, 1) if axes[axis, 1] > 0))
            across, down = np.argsort(axes[:2, 0]).tolist()
        slices = stored.transpose(2, down, across)

        def read(frame: int, limits: tuple[float, float] | None) -> Image:
            values = structured_to_unstructured(slices[frame]) if slices.dtype.names else slices[frame]
            values = np.ascontiguousarray(values, values.dtype.newbyteorder("="))
            if (slope, intercept) != (1, 0) or values.dtype.kind == "f":
                values = np.nan_to_num(values * np.float32(slope) + np.float32(intercept))
            return as_image(
                path, values, (sizes[across], sizes[down]) if min(sizes[:2]) > 0 else None, limits
            )

        sample = np.stack([read(each, None).values for each in range(0, len(slices), len(slices) // 16 + 1)])
        limits = None if sample.dtype == np.uint8 else range_of(sample)
        notices = [Notice("The file names no unit of length, so millimetres are assumed.")]
        series = equal_series(len(slices), (*file.shape, 1)[2], sizes[2])
        return Stack(lambda frame: read(frame, limits), series, notices if unit == "unknown" else ())
