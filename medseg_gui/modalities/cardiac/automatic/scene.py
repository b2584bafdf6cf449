"""How tissue looks in single frames, and where it ever is."""

from dataclasses import dataclass

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.modalities.cardiac.automatic import outlines, tuning
from medseg_gui.modalities.cardiac.automatic.activity import Evidence, SensorNoise, sample_times
from medseg_gui.modalities.cardiac.movie import Movie
from medseg_gui.numerics.masks import fill_holes


@dataclass(frozen=True, eq=False)
class Scene:
    sensor: SensorNoise
    polarity: int
    """1 where tissue is brighter than background, −1 where it is darker, as in bright field."""
    levels: tuple[float, float]
    """Dim background and bright tissue, times the polarity."""
    territory: Array
    """Where tissue ever is. Glare and dirt outside it never change."""
    window: int
    sigma: float

    def picture(self, movie: Movie, frame: int, window: int) -> Array:
        # The window shrinks at the ends to stay centred, or the mask would lag there.
        reach = min(window // 2, frame, len(movie) - 1 - frame)
        mean = (
            movie.read(slice(frame - reach, frame + reach + 1)).mean(axis=0) if reach else movie.read(frame)
        )
        return outlines.blur(self.sensor.repaired(mean), self.sigma)

    def level(self, picture: Array) -> Array:
        """0 in dim background and 1 in bright tissue."""
        low, high = self.levels
        level: Array = picture * (self.polarity / (high - low))
        level -= low / (high - low)
        return level.clip(-0.5, 1.3, out=level)

    def feature(self, level: Array) -> Array:
        """The logarithm keeps dim fluorescence with the tissue. Transmitted light needs no such help."""
        clipped: Array = level.clip(0, 1)
        if self.polarity > 0:
            clipped += tuning.LOG_OFFSET
            np.log(clipped, out=clipped)
        return clipped


def measure_scene(movie: Movie, sensor: SensorNoise, evidence: Evidence) -> Scene:
    active = evidence.significance > tuning.ACTIVE
    active = outlines.grow(outlines.grow(active & ~outlines.specks(active), 2), -2)
    territory = fill_holes(active)
    brightness = sensor.repaired(sensor.brightness.copy())
    inside = territory
    if not 0.002 < territory.mean() < tuning.FILLED_SHARE:
        inside = np.pad(np.ones(np.subtract(movie.shape, 2), bool), 1)
    surround = np.median(brightness[~inside])
    # Tissue that fills the field has no surround, and its edge may be the brighter part by chance.
    margin = 0 if inside is territory else tuning.DARKER_THAN_EDGE * abs(surround)
    polarity = 1 if brightness[inside].mean() >= surround - margin else -1
    shown = polarity * brightness
    frames = polarity * movie.read(sample_times(len(movie), 8))[:, inside]
    low = float(np.percentile(shown[~inside], 25))
    high = max(float(np.percentile(frames, 90)), low + 1e-6 * abs(low) + 1e-20)
    averaging = (tuning.WANTED_CONTRAST * np.sqrt(np.median(sensor.noise)) / (high - low)) ** 2
    window = int(np.clip(averaging // 2 * 2 + 1, 1, min(5, len(movie) // 32 * 2 + 1)))
    sigma = (
        min(tuning.MOST_SIGMA, float(np.sqrt(averaging / window / (4 * np.pi))))
        if averaging > 2 * window
        else 0.0
    )
    territory = territory | _quiet_bodies(shown > (low + high) / 2, territory)
    return Scene(sensor, polarity, (low, high), outlines.grow(territory, 1), window, sigma)


def _quiet_bodies(objects: Array, territory: Array) -> Array:
    """Objects with no signal of their own, whose rim moves along a good part of its length."""
    labels, _ = outlines.components(objects)
    rim = objects & ~outlines.grow(objects, -1)
    covered = outlines.component_means(labels, territory)
    moving_rim = outlines.component_means(
        labels, rim & territory
    ) > tuning.MOVING_RIM_SHARE * outlines.component_means(labels, rim)
    bodies: Array = objects & ((covered < 0.5) & moving_rim)[labels]
    return bodies
