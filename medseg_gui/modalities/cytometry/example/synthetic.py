"""Generated bone marrow, as a cytometer would record it. None of it is a patient's."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.modalities.cytometry.exchange.fcs_writer import write_fcs
from medseg_gui.modalities.cytometry.gating.gates import Matrix
from medseg_gui.modalities.cytometry.sample import SYNTHETIC_KEY, Channel, Sample

TOP = 262144
STAINS = {
    "Pacific Blue-A": "Syto 41",
    "APC-A": "CD19",
    "PE-A": "CD10",
    "FITC-A": "CD20",
    "PerCP-A": "CD45",
    "PE-Cy7-A": "CD34",
    "Alexa 700-A": "CD38",
}
# Each kind's share; its forward and side scatter, in thousands; then log10 of each stain.
_KINDS = {
    "debris": (0.05, 14, 9, 2.2, 1.2, 1.2, 1.2, 1.5, 1.2, 1.2),
    "granulocytes": (0.36, 135, 150, 4.0, 1.7, 2.8, 1.7, 3.7, 1.7, 2.7),
    "monocytes": (0.05, 125, 62, 4.0, 1.6, 1.6, 1.6, 4.2, 1.6, 3.5),
    "T cells": (0.28, 72, 19, 3.9, 1.2, 1.2, 1.3, 4.4, 1.2, 2.7),
    "erythroblasts": (0.13, 58, 21, 3.9, 1.2, 1.2, 1.2, 1.8, 1.2, 1.8),
    "mature B": (0.12, 68, 18, 3.9, 3.8, 1.3, 4.0, 4.3, 1.2, 2.4),
    "plasma cells": (0.004, 115, 48, 4.0, 3.4, 1.5, 1.8, 3.9, 1.5, 4.8),
    "blasts": (0, 86, 25, 3.95, 4.0, 4.2, 2.4, 3.0, 3.3, 3.0),
}
KINDS = tuple(_KINDS)
_DOUBLETS = 0.03


@dataclass(frozen=True)
class Marrow:
    """The seed makes the patient."""

    seed: int = 0
    events: int = 60_000
    blasts: int = 300
    lost: str = ""
    """A marker that the blasts do not express."""

    def generate(self) -> tuple[Sample, Array]:
        """The sample, and each event's place in `KINDS`, or −1 for a doublet."""
        random = np.random.default_rng(self.seed)
        table = np.array(list(_KINDS.values()))
        shares = table[:, 0] * random.lognormal(0, 0.25, len(table))
        centres = np.c_[np.log10(1000 * table[:, 1:3]), table[:, 3:]]
        centres += random.normal(0, [0.015] * 2 + [0.06] * 7, centres.shape)
        centres[-1, 4:] += random.normal(0, 0.2, 5)
        if self.lost:
            centres[-1, 2 + list(STAINS.values()).index(self.lost)] = 1.2
        kinds = random.choice(len(table), self.events, p=shares / shares.sum())
        blasts = random.choice(self.events, self.blasts, replace=False)
        kinds[blasts] = KINDS.index("blasts")
        spreads = np.array([0.065, 0.1, 0.07] + [0.17] * 6, np.float32)[:, None]
        noise = random.standard_normal((9, self.events), np.float32) * spreads
        light = 10 ** (
            centres.T.astype(np.float32)[:, kinds] + noise * np.where(kinds == 0, np.float32(2.5), 1)
        )
        height = light[0] * (0.8 + 0.02 * random.standard_normal(self.events, np.float32))
        normal = np.flatnonzero((kinds > 0) & (kinds != KINDS.index("blasts")))
        first, second = random.choice(normal, (2, int(_DOUBLETS * len(normal))), replace=False)
        light[:, first] += light[:, second]
        height[first], kinds[first] = 1.1 * np.maximum(height[first], height[second]), -1
        spillover = (
            np.eye(7) + np.diag([0.02, 0.01, 0.03, 0.04, 0.08, 0.02], 1) + np.diag([0.01, 0.02, 0.18] * 2, -1)
        )
        light[2:] = spillover.T.astype(np.float32) @ light[2:]
        light[2:] += 55 * random.standard_normal((7, self.events), np.float32)
        clock = np.cumsum(random.exponential(1 / 2000, self.events))
        values = np.vstack([light[0], height, light[1:], clock], dtype=np.float32).clip(max=TOP - 1)
        named = {"FSC-A": "", "FSC-H": "", "SSC-A": "", **STAINS, "Time": ""}
        channels = tuple(
            Channel(name, marker, TOP, float(row.mean()), linear=not marker)
            for (name, marker), row in zip(named.items(), values, strict=True)
        )
        matrix = Matrix(tuple(STAINS), tuple(STAINS), tuple(map(tuple, spillover.tolist())))
        return Sample(
            Path("synthetic"), channels, values, matrix, {SYNTHETIC_KEY: "TRUE"}, time_step=1
        ), kinds

    def write(self, path: Path) -> Array:
        """Returns which events are blasts."""
        sample, kinds = self.generate()
        write_fcs(sample, np.ones(len(sample), bool), sample.matrix, False, path)
        return np.asarray(kinds == KINDS.index("blasts"))
