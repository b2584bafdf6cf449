"""The wave as a movie: each place's trace from 0 at rest to 1 at its peak, over the anatomy."""

from pathlib import Path

import cv2
import numpy as np
import tifffile

from medseg_gui.core.arrays import Array
from medseg_gui.core.colour_maps import colourise, display_limits
from medseg_gui.formats import video
from medseg_gui.modalities.cardiac.measures.waves import Waves
from medseg_gui.modalities.cardiac.report.maps import on_tissue
from medseg_gui.modalities.cardiac.result import Result

COLOUR_MAP = "inferno"
_VIDEO_SIDE = 400  # Pixels that a small movie is enlarged to, since players blur what they enlarge.
_VIDEO_FPS = 50


def wave_at(result: Result, waves: Waves, frame: int) -> Array:
    """(height, width) in a frame of the recording. NaN without a signal, and in frames that are left out."""
    signals, index = waves.signals, result.in_movie(frame)
    is_shown = waves.usable & (frame in result.selection.used and not result.movie.left_out[index])
    level = np.where(is_shown, signals.traces[:, index] / signals.height.clip(min=1e-20), np.nan)
    return on_tissue(result, waves, signals.on_grid(level))


def glowing(wave: Array) -> Array:
    """RGBA that is clear at rest, so that the anatomy shows through."""
    colours = colourise(wave, COLOUR_MAP, (0, 1))
    colours[..., 3] = 235 * np.nan_to_num(2.5 * wave - 0.25).clip(0, 1)
    return colours


def wave_stack(result: Result, waves: Waves) -> Array:
    return np.stack([wave_at(result, waves, frame) for frame in result.selection.asked])


def write_stack(result: Result, waves: Waves, path: Path) -> None:
    frames, fps = result.selection.asked, result.units.fps
    pages = (wave_at(result, waves, frame) for frame in frames)
    stated = {"axes": "TYX", "finterval": 1 / fps} if fps else {"axes": "TYX"}
    shape = (len(frames), *result.movie.shape)
    tifffile.imwrite(path, pages, shape=shape, dtype="float32", imagej=True, metadata=stated)


def write_video(result: Result, waves: Waves, path: Path) -> None:
    assert result.anatomy is not None
    anatomy = colourise(result.anatomy, "grey", anatomy_limits(result.anatomy))[..., :3]
    zoom, frames, time = max(1, _VIDEO_SIDE // max(anatomy.shape)), result.selection.asked, result.units.time
    size = tuple(-(-side * zoom // 2) * 2 for side in anatomy.shape[1::-1])

    def picture(frame: int) -> Array:
        glow = glowing(wave_at(result, waves, frame))
        mixed = anatomy + glow[..., 3:] / np.float32(255) * (glow[..., :3] - anatomy.astype(np.float32))
        enlarged = cv2.resize(mixed[..., ::-1].astype(np.uint8), size, interpolation=cv2.INTER_NEAREST)
        cv2.putText(enlarged, f"{frame * time.factor:.0f} {time.name}", (8, 20), 0, 0.5, (255,) * 3)
        return np.asarray(enlarged)

    video.write_mp4(path, map(picture, frames), _VIDEO_FPS)


def anatomy_limits(anatomy: Array) -> tuple[float, float]:
    """A little dim, so that colours stand out on it."""
    low, high = display_limits(anatomy, 0.2)
    return low, low + 1.4 * (high - low)
