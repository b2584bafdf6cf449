"""The default classifier's tuned constants. Saved models depend on those of the features."""

import numpy as np

# The features, chosen among some fifty variants on the public plantar cohort (docs/benchmarks/thermal.md).
ROWS, COLUMNS = 8, 4
"""Cells in the grid over the body's bounding box."""
PARTS_PER_CELL = 6
"""Along each side of a cell. Temperatures are averaged in each part first."""
PERCENTILES = (5, 25, 50, 75, 95)
"""In %."""
BIN_CENTRES, BIN_SD = np.arange(20, 39, 2.0), 1.5
"""In °C: the Gaussian bins of the smooth histogram."""
EMPTY_CELL_COVER = 0.05
"""A share of a cell. With this little skin, its mean is drawn halfway to 0."""

# The ridge regression. Training chooses among the candidates, whose range has no recorded origin.
PENALTIES = np.logspace(-2, 1, 10)
"""Without unit, for standardised features and weights that sum to 1."""
LEVEL_EMPHASES = (1.0, 0.2)
"""Factors on the features that are not the pattern of heat."""
LEAST_FEATURE_SD = 0.05
"""In °C or as a share. A feature that barely varies must not be blown up into a signal."""

# The body mask. Chosen on generated infants, hands and soles with seeds below 100, and checked for harm on
# the real pictures of the benchmark. "Scatters" are robust SDs of the background about its fitted surface.
SKIN_RANGE = 8, 45
"""In °C: what living skin can be, from after iced water to under a radiant warmer."""
WARM_BACKGROUND = 24.5
"""From here up, in °C, any part of the body may be the colder of the two."""
CLOSE_UP = 32.5
"""A "background" this warm, with something cold at the rim, is skin that fills the picture."""
LEAST_SCATTER, MOST_SCATTER = 0.02, 0.8
"""In °C. Above the second there is no even background to learn from."""
CALM_SCATTERS, CLEAR_SCATTERS = 2.5, 4
"""Within the first a pixel is surely background, and beyond the second it is not."""
RIM_SHARE = 0.08
"""A cold area along more of the picture's rim than this is a wall. A limb only crosses the rim."""
CUT_OUT_RIM = 0.7
"""With readings on less of the rim than this, the file comes with its background removed."""
SPECK_SHARE, GAP_SHARE = 1 / 100, 1 / 8
"""Of the body's area: a smaller piece is a speck, and a larger hole is background."""
LOW_CONTRAST = 1.5
"""In °C across the outline."""
FAINT, LEAST_COLD, COLD = 0.25, 0.7, 1.5
"""In °C from the room: the least that can be seen of skin, what a cold part must reach, and what is plain."""
WIDEST_CROSSING = 1 / 16
"""Of the picture's longer side: how far skin may be too like the room to be seen."""
OUTLINED_SHARE = 0.45
"""Of a cold part's border with the room, at least this much is an edge. A draught on a wall has none."""
GENTLE_CROSSING = 0.2
"""Skin passes through the room's temperature by less than this share of its whole step in a pixel."""
DIGIT_THICKNESS, DIGIT_CONTACT = 0.5, 0.35
"""A cold part that meets the body abruptly is an object, unless it is at most this thick beside the body, and
touches it with at most this share of its border."""
