"""Arrays whose axes have no names: which is time, which colour, and which the channel."""

from pathlib import Path

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.errors import UserError
from medseg_gui.core.progress import Progress
from medseg_gui.core.report import Notice
from medseg_gui.formats.stored_frames import StoredFrames, open_npy
from medseg_gui.modalities.cardiac.recording import MAX_BYTES, MAX_CHANNELS, Acquisition, Frames

_COLOURS = (3, 4)


def read_npy(path: Path, progress: Progress) -> Acquisition:
    if path.stat().st_size > MAX_BYTES:
        raise UserError(f"the movie is over the limit of {MAX_BYTES // 2**30} GB. Crop or shorten it.", path)
    return with_time_first(path, channels_in(open_npy(path), path), usual_axis=0)


def channels_in(values: Frames, path: Path) -> list[Frames]:
    """Each has three axes. A last axis of three or four is colour; any other short one counts channels."""
    if values.dtype.kind not in "uifb":
        raise UserError("it does not hold real numbers. Save the movie as integers or floats.", path)
    shape = [length for length in values.shape if length != 1]
    if len(shape) < 3 or (len(shape) == 3 and shape[-1] == 3):
        raise UserError("it holds a single frame, not a movie. Open the whole recording.", path)
    if len(values.shape) == 3:
        return [values]
    array = values[:].reshape(shape)
    if array.ndim == 3:
        return [array]
    if array.ndim == 4 and shape[-1] in _COLOURS:
        return [np.stack([grey(frame) for frame in array])]
    if array.ndim == 4 and min(shape) <= MAX_CHANNELS:
        return list(np.moveaxis(array, int(np.argmin(shape)), 0))
    size = " × ".join(map(str, shape))
    raise UserError(f"it has several slices or positions ({size}). Save one as its own stack.", path)


def with_time_first(path: Path, channels: list[Frames], usual_axis: int) -> Acquisition:
    """Time is taken from the other end only if that axis is the longest and the least changeable."""
    axis, other, notices, shape = usual_axis, 2 - usual_axis, [], channels[0].shape
    if shape[other] > max(shape[axis], shape[1]):
        first, second, third = (slice(None, None, length // 64 + 1) for length in shape)
        sample = np.nan_to_num(channels[0][first][:, second, third].astype(float))
        if sample.var(axis=other).mean() < sample.var(axis=axis).mean():
            axis = other
            notices.append(Notice(f"Time was read from the array's {'last' if axis else 'first'} axis."))
    ordered: list[Frames] = [
        each if isinstance(each, StoredFrames) and axis == 0 else np.moveaxis(each[:], axis, 0)
        for each in channels
    ]
    return Acquisition(path, ordered, notices=notices)


def grey(frame: Array) -> Array:
    return frame if frame.ndim == 2 else frame[..., :3].mean(axis=-1).astype(frame.dtype)
