"""A generated marrow with a technician's gates, and a generated library."""

from pathlib import Path

import numpy as np

from medseg_gui.core.contract import Example
from medseg_gui.core.files import replacing
from medseg_gui.core.progress import Progress
from medseg_gui.modalities.cytometry.example.synthetic import KINDS, STAINS, TOP, Marrow
from medseg_gui.modalities.cytometry.exchange.documents import Imported
from medseg_gui.modalities.cytometry.exchange.gatingml_writer import write_gatingml
from medseg_gui.modalities.cytometry.gating import compensation
from medseg_gui.modalities.cytometry.gating.gates import ROOT, Dimension, Gate, Polygon, Scale
from medseg_gui.modalities.cytometry.gating.populations import Panel
from medseg_gui.modalities.cytometry.gating.tree import GateTree
from medseg_gui.modalities.cytometry.markers import canonical
from medseg_gui.modalities.cytometry.mrd.library import NORMAL_B, OTHER, TARGET, Library, entry_of
from medseg_gui.modalities.cytometry.mrd.units import in_units
from medseg_gui.modalities.cytometry.settings import Annotations, Settings

_GROUPS = {
    OTHER: ("granulocytes", "monocytes", "T cells", "erythroblasts"),
    NORMAL_B: ("mature B", "plasma cells"),
    TARGET: ("blasts",),
}
_LINEAR, _LOGICLE = Scale("linear", TOP), Scale("logicle", TOP, 0.6)


def _gate(name: str, parent: str, x: str, y: str, *corners: tuple[float, float]) -> Gate:
    channels = {marker: channel for channel, marker in STAINS.items()}
    dimensions = tuple(
        Dimension(channels[axis], _LOGICLE, marker=axis) if axis in channels else Dimension(axis, _LINEAR)
        for axis in (x, y)
    )
    return Gate(name, name, parent, Polygon(corners), dimensions)


GATES = (
    _gate("Single cells", ROOT, "FSC-A", "FSC-H", (0.12, 0.07), (0.12, 0.13), (0.9, 0.85), (0.9, 0.62)),
    _gate(
        "CD19+",
        "Single cells",
        "CD19",
        "SSC-A",
        (0.45, 0.01),
        (0.45, 0.2),
        (0.7, 0.36),
        (0.9, 0.33),
        (0.9, 0.01),
    ),
    _gate("Mature B", "CD19+", "CD45", "CD10", (0.6, 0.02), (0.6, 0.38), (0.92, 0.38), (0.92, 0.02)),
    _gate(
        "Blasts", "CD19+", "CD45", "CD10", (0.25, 0.58), (0.25, 0.9), (0.55, 0.92), (0.64, 0.76), (0.55, 0.58)
    ),
)


def write_gates(path: Path) -> None:
    sample, _ = Marrow(events=100, blasts=0).generate()
    panel = Panel(sample, compensation.choose(sample, True, {}))
    write_gatingml(GateTree.of(GATES, panel, Imported(), Progress()), path)


def write_library(path: Path, cases: int = 12) -> None:
    markers, entries = ["FSC-A", "SSC-A", *map(canonical, STAINS.values())], []
    for number in range(cases):
        sample, kinds = Marrow(seed=1000 + number, events=8000, blasts=400).generate()
        panel = Panel(sample, compensation.choose(sample, True, {}))
        channels = [channel for marker in markers if (channel := sample.measuring(marker))]
        groups = {
            name: in_units(
                panel, channels, np.flatnonzero(np.isin(kinds, [KINDS.index(kind) for kind in wanted]))
            )
            for name, wanted in _GROUPS.items()
        }
        entries.append(entry_of(f"synthetic-{number + 1}", "synthetic", markers, groups))
    Library(entries, synthetic=True).save(path)


def write_example(folder: Path) -> Example[Settings, Annotations]:
    marrow, gates = folder / "synthetic-marrow.fcs", folder / "synthetic-gates.xml"
    library = folder / "synthetic-library.json.gz"
    for path, write in ((marrow, Marrow(seed=1).write), (gates, write_gates), (library, write_library)):
        if not path.exists():
            with replacing(path) as temporary:
                write(temporary)
    return Example([marrow], Settings(gates=gates, library=library))
