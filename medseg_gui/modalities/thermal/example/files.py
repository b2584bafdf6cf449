"""A generated cohort of infants, the first with three pictures; a rewarming hand; and a pair of soles."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.contract import Example
from medseg_gui.core.files import replacing
from medseg_gui.core.regions import Region, box_corners
from medseg_gui.modalities.thermal.example.limbs import Limb
from medseg_gui.modalities.thermal.example.synthetic import Infant
from medseg_gui.modalities.thermal.report.content import write_temperatures
from medseg_gui.modalities.thermal.settings import Annotations, Settings

_REGIONS = (
    Region(((143, 88), (183, 88), (183, 124), (143, 124)), "measure", name="Core"),
    Region(((187, 192), (196, 194), (193, 210), (184, 208)), "measure", name="Leg"),
)
_FINGERTIPS = (
    Region(box_corners((111.5, 36), (118.5, 58)), "measure", name="Fingertip", form="ellipse"),
    Region(box_corners((104, 98), (136, 126)), "measure", name="Palm", form="ellipse"),
)
_INTERVAL = 10  # Seconds between frames.


def write_example(folder: Path) -> Example[Settings, Annotations]:
    random = np.random.default_rng(3)
    pictures = [(1, True, Infant(0, cooling=5 - 1.2 * visit, patch=1.8 - 0.4 * visit)) for visit in range(3)]
    for number in range(2, 21):
        patchy = number % 2 == 1
        background, core, cooling, patch = random.normal(
            (28, 36, 3 + 1.5 * patchy, 1.6 * patchy), (1, 0.3, 0.5, 0.3)
        )
        pictures.append((number, patchy, Infant(number, (240, 320), background, core, cooling, patch)))
    annotations: dict[Path, Annotations] = {}
    for place, (number, patchy, infant) in enumerate(pictures):
        path = _written(
            folder / f"synthetic-infant-{number}{'abc'[place] if number == 1 else ''}.tif", infant.celsius
        )
        annotations[path] = Annotations(
            _REGIONS if number == 1 else (),
            subject=f"Infant {number}",
            label="patch" if patchy else "control",
        )
    annotations[_written(folder / "synthetic-rewarming.tif", _rewarming_hand)] = Annotations(
        _FINGERTIPS, subject="Hand"
    )
    annotations[_written(folder / "synthetic-soles.tif", _soles)] = Annotations(subject="Soles")
    return Example(list(annotations), annotations=annotations)


def _written(path: Path, make: Callable[[], Array]) -> Path:
    if not path.exists():
        with replacing(path) as temporary:
            write_temperatures(make(), temporary, _INTERVAL)
    return path


def _rewarming_hand() -> Array:
    """After cold water, a hand that drifts a little as it rewarms."""
    frames = []
    for frame in range(60):
        tips = 30 - 14 * np.exp(-frame * _INTERVAL / 150)
        hand = Limb(
            4,
            shape=(180, 240),
            coldest=tips,
            shift=(0.04 * np.sin(frame / 9), 0.03),
            turn=5 * np.sin(frame / 13),
        )
        frames.append(hand.celsius(frame))
    return np.array(frames)


def _soles() -> Array:
    """Two, of which one has a warm spot."""
    left, right = (
        Limb(5, "sole", (300, 170), 21, 30, 26.5, mirrored, turn=turn).celsius()
        for mirrored, turn in ((True, 4), (False, 2))
    )
    rows, columns = np.indices(left.shape)
    left += 3 * np.exp(-((rows - 100) ** 2 + (columns - 102) ** 2) / 150)
    return np.hstack([left, right])
