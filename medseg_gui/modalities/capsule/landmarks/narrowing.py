"""A mosaic that narrows with each click. Each tile is the last frame of the stretch that it stands for."""

import math

_CLICKS, _FEWEST_TILES = 4, 16


def tiles_for(count: int) -> int:
    """Enough to reach any of so many frames in four clicks."""
    return max(_FEWEST_TILES, math.ceil(count ** (1 / _CLICKS)))


def tiles_of(stretch: range, tiles: int) -> list[int]:
    return sorted({stretch[math.ceil(len(stretch) * (tile + 1) / tiles) - 1] for tile in range(tiles)})


def narrowed(stretch: range, tiles: int, chosen: int) -> range:
    earlier = [frame for frame in tiles_of(stretch, tiles) if frame < chosen]
    return range(earlier[-1] + 1 if earlier else stretch.start, chosen + 1)
