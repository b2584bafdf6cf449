"""Events as CSV: a column for each channel, taken as already scaled."""

import gzip
import tempfile
from pathlib import Path

import numpy as np

from medseg_gui.core.errors import UserError, reading
from medseg_gui.core.progress import Progress
from medseg_gui.formats import sniff
from medseg_gui.formats.grid import MAX_BYTES, Grid, read_grids
from medseg_gui.formats.layout import find_layout, number_matrix
from medseg_gui.modalities.cytometry import markers
from medseg_gui.modalities.cytometry.sample import Channel, Sample, distinct, reading_notices, value_type

# Up to 4,096 the values are channel numbers or already transformed, and so are read on a linear axis.
_RANGES = (1, 10, 1024, 4096, 10_000, 2**18, 2**20, 2**22, 2**24)


def read(path: Path, progress: Progress) -> Sample:
    grid = _grid(path, progress)
    layout = find_layout(grid)
    cells = number_matrix(grid, layout)
    known = np.isfinite(cells)
    header = list(layout.names) if layout.header is None else grid.row(layout.header)
    # A column with no name over it holds row numbers.
    kept = [index for index, name in enumerate(header) if name and known[:, index].sum() > len(cells) / 2]
    if not kept:
        raise UserError("it holds no events: no column has numbers. Export one row for each event.", path)
    values = np.ascontiguousarray(np.where(known, cells, np.nan).T[kept], value_type(cells.size))
    names = [header[index] for index in kept]
    highs = np.nanpercentile(values[:, :: len(cells) // 50_000 + 1], 99.5, axis=1)
    channels = [Channel(name, "", 0, 0) for name in distinct(names)]
    brightest = max((high for c, high in zip(channels, highs, strict=True) if c.is_fluorescence), default=0)
    for row, channel in enumerate(channels):
        high = brightest if channel.is_fluorescence else highs[row]
        top = next((float(top) for top in _RANGES if high <= top), float(high))
        linear = top <= 4096 or markers.is_scatter(channel.name) or channel.key == markers.TIME
        channels[row] = Channel(channel.name, "", top, float(np.nanmean(values[row], dtype=float)), linear)
    return Sample(
        path, tuple(channels), values, notices=tuple(reading_notices(names, int(np.isnan(values).sum())))
    )


def _grid(path: Path, progress: Progress) -> Grid:
    if sniff.head(path, 2) != b"\x1f\x8b":
        return read_grids(path, progress)[0]
    with tempfile.TemporaryDirectory() as folder:
        unpacked = Path(folder, path.name)
        with reading(path, "compressed file"), gzip.open(path) as stream:
            unpacked.write_bytes(stream.read(MAX_BYTES + 1))
        return read_grids(unpacked, progress)[0]
