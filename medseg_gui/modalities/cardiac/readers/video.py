"""AVI, MP4 and their kin. A video's playback rate says nothing of the camera's, and is not read."""

from pathlib import Path

import cv2
import numpy as np

from medseg_gui.core.errors import UserError, reading
from medseg_gui.core.progress import Progress
from medseg_gui.formats import video
from medseg_gui.modalities.cardiac.recording import Acquisition, check_size

_MOST_BITS_AS_EIGHT = (
    10  # Ordinary cameras fill ten bits. More are a sensor's counts, which eight would crush.
)


def read_video(path: Path, progress: Progress) -> Acquisition:
    if video.is_cut_off(path):
        raise UserError("this video is cut off. Copy or export it again.", path)
    capture = video.open_capture(path)
    expected = max(1.0, capture.get(cv2.CAP_PROP_FRAME_COUNT))
    pixels, shape, count = bytearray(), (0, 0), 0  # Grown in place, as headers misstate the frame count.
    try:
        is_grey, bits = video.pixel_format(capture)
        is_deep = bits > _MOST_BITS_AS_EIGHT
        capture.set(cv2.CAP_PROP_CONVERT_RGB, int(not (is_deep and is_grey)))
        for count, frame in enumerate(video.frames_of(capture), 1):
            if is_deep and frame.dtype != np.uint16:
                raise UserError(f"its {bits}-bit values cannot be read in full. Export a TIFF stack.", path)
            progress.update(min(1, count / expected), "Decoding video")
            shape = frame.shape[:2]
            check_size(path, (max(count, 100), *shape), frame.itemsize)
            pixels += (frame if is_deep else cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY)).tobytes()
    finally:
        capture.release()
    with reading(path, "video"):
        frames = np.frombuffer(pixels, np.uint16 if is_deep else np.uint8).reshape(count, *shape)
    return Acquisition(path, [frames])
