import numpy as np


def scene(side):
    """A red disc of radius 0.15 at (0.3, 0.4) and a blue box, on a rippled ground."""
    y, x = (np.indices((side, side)) + 0.5) / side
    rgb = np.stack([190 + 20 * np.sin(9 * x), 180 + 20 * np.cos(7 * y), 160 + 30 * x * y], -1)
    rgb[np.hypot(x - 0.3, y - 0.4) < 0.15] = 150, 40, 40
    rgb[(abs(x - 0.7) < 0.1) & (abs(y - 0.6) < 0.2)] = 40, 60, 140
    return rgb.astype(np.uint8)
