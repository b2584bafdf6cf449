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
