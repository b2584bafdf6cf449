"""A movie with its motion taken out."""

from dataclasses import dataclass

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.progress import Progress
from medseg_gui.modalities.cardiac.automatic.activity import SensorNoise
from medseg_gui.modalities.cardiac.motion.field import MotionField, pulled_back
from medseg_gui.modalities.cardiac.movie import Movie, binned


@dataclass(frozen=True, eq=False)
class Contraction:
    """Pictures are in the movie's pixels."""

    field: MotionField
    largest: Array
    """(2, height, width): each point's displacement when it is furthest from rest."""
    mismatch: Array
    """What is left of the texture's motion after alignment, beyond noise, as a share of the brightness."""


def reduced(
    movie: Movie, sensor: SensorNoise, field: MotionField | None, binning: int, progress: Progress
) -> Movie:
    """In memory as float32: repaired, binned, and with each point of the tissue kept in its place."""
    shape = binned(sensor.brightness, binning).shape
    frames = np.empty((len(movie), *shape), np.float32)
    for chunk in progress.each(movie.chunks(), "Compensating motion" if field else "Reading frames"):
        pictures = movie.read(chunk)
        if field is None and binning == 1 and not sensor.stuck.size:
            frames[chunk] = pictures
            continue
        for index, picture in enumerate(pictures, chunk.start):
            picture = binned(sensor.repaired(picture), binning)
            frames[index] = pulled_back(picture, field.at(index, shape, binning)) if field else picture
    steady = Movie(frames)
    steady.nbytes = frames.nbytes
    return steady
