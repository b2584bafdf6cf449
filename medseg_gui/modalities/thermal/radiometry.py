"""A camera's raw counts turned into °C by Planck's law."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from medseg_gui.core.arrays import Array

ZERO_CELSIUS = 273.15


@dataclass(frozen=True)
class Radiometry:
    """What the camera stored. Temperatures are in °C, the distance in metres and the humidity from 0 to 1."""

    emissivity: float
    distance: float
    reflected: float
    air: float
    window: float
    window_transmission: float
    humidity: float
    planck: tuple[float, ...]
    """R1, B, F, O and R2."""
    atmosphere: tuple[float, ...]
    """Alpha 1 and 2, beta 1 and 2, and X."""

    def celsius(self, counts: Array) -> Array:
        """Of 16-bit counts. NaN where they fit no temperature."""
        return np.asarray(_table(self).take(counts))

    def by_planck(self, counts: Array) -> Array:
        r1, b, f, offset, r2 = self.planck
        with np.errstate(all="ignore"):
            sources = np.array([self.reflected, self.air, self.window]) + ZERO_CELSIUS
            reflected, air, window = r1 / (r2 * (np.exp(b / sources) - f)) - offset
            through_air, through_window = self._transmission(), self.window_transmission
            signal = (counts - (1 - through_window) * window) / through_window
            signal = (signal - (1 - through_air) * air) / through_air
            signal = (signal - (1 - self.emissivity) * reflected) / self.emissivity
            kelvin = b / np.log(r1 / (r2 * (signal + offset)) + f)
            return np.where((kelvin > 0) & (kelvin < 1e4), kelvin - ZERO_CELSIUS, np.nan).astype(np.float32)

    def _transmission(self) -> float:
        alpha1, alpha2, beta1, beta2, share = self.atmosphere
        water = self.humidity * np.exp(np.polyval([6.8455e-7, -2.7816e-4, 6.939e-2, 1.5587], self.air))
        first, second = np.exp(
            -np.sqrt(self.distance) * (np.array([alpha1, alpha2]) + np.array([beta1, beta2]) * np.sqrt(water))
        )
        return float(share * first + (1 - share) * second)


@lru_cache(maxsize=4)
def _table(radiometry: Radiometry) -> Array:
    """A recording's frames share one, which is several times quicker than the law itself."""
    return radiometry.by_planck(np.arange(2**16))
