"""The paper's Figure 3: each published method at several window lengths, on the first frame."""

from dataclasses import dataclass

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.colour_maps import tint
from medseg_gui.core.figure import AUTOMATIC, Picture, picture_figure
from medseg_gui.core.report import Block, Notice, Table
from medseg_gui.modalities.cardiac.movie import Movie
from medseg_gui.modalities.cardiac.settings import METHODS, Method

WINDOWS = (32, 128, 256, 512, 1024)


@dataclass(frozen=True, eq=False)
class MethodRow:
    method: Method
    windows: list[int]
    masks: list[Array]
    accuracies: list[float | None]

    @property
    def name(self) -> str:
        return METHODS[self.method].removeprefix("As published: ")

    @property
    def ratios(self) -> list[float]:
        return [float(mask.mean()) for mask in self.masks]


def ratio_table(rows: list[MethodRow]) -> Table:
    columns = ["Method", *(f"{window} frames" for window in rows[0].windows), "Spread (SD)"]
    cells = [[row.name, *row.ratios, float(np.std(row.ratios))] for row in rows]
    return Table("Tissue ratio by window length", columns, cells, digits=3)


def comparison_blocks(movie: Movie, rows: list[MethodRow]) -> list[Block]:
    frame, windows = Picture(movie.read(0)), rows[0].windows
    figures = [
        picture_figure(
            f"{row.name}, {window}",
            frame,
            Picture(tint((mask, AUTOMATIC), opacity=0.5)),
            columns=max(3, len(windows)),
            axes=False,
        )
        for row in rows
        for window, mask in zip(windows, row.masks, strict=True)
    ]
    accuracy = Table(
        "Validation accuracy, on one in nine training pixels",
        ["Method", *(f"{window} frames" for window in windows)],
        [[row.name, *row.accuracies] for row in rows if row.method != "kmeans"],
        digits=3,
    )
    note = "The first frame's tissue by method and window length in frames."
    if len(rows) == 3:
        note += " Draw a tissue label and a background label to add the classifiers that learn from you."
    return [Notice(note), *figures, ratio_table(rows), accuracy]
