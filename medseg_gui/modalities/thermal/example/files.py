"""A generated cohort of two groups. The first infant has three pictures, and regions drawn on them."""

from pathlib import Path

import numpy as np

from medseg_gui.core.contract import Example
from medseg_gui.core.files import replacing
from medseg_gui.core.regions import Region
from medseg_gui.modalities.thermal.example.synthetic import Infant
from medseg_gui.modalities.thermal.report.content import write_temperatures
from medseg_gui.modalities.thermal.settings import Annotations, Settings

_REGIONS = (
    Region(((143, 88), (183, 88), (183, 124), (143, 124)), "measure", name="Core"),
    Region(((187, 192), (196, 194), (193, 210), (184, 208)), "measure", name="Leg"),
)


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
        path = folder / f"synthetic-infant-{number}{'abc'[place] if number == 1 else ''}.tif"
        if not path.exists():
            with replacing(path) as temporary:
                write_temperatures(infant.celsius(), temporary)
        annotations[path] = Annotations(
            _REGIONS if number == 1 else (),
            subject=f"Infant {number}",
            label="patch" if patchy else "control",
        )
    return Example(list(annotations), annotations=annotations)
