"""The default's tuned constants.

Those of the features were chosen on Berkeley's training pictures. They are part of the model's format: a
stored model means nothing under other ones. Widths and reaches are in pixels at the working size, and
colours in CIELAB over 100.
"""

# Cues.
USUAL_CONTRAST = 0.2
"""The SD of a usual picture's colours. A flatter one is stretched towards it…"""
MOST_GAIN = 3
"""…by at most this factor, or noise would become texture."""
COLOUR_WEIGHT = 2
"""How much more a step in colour counts than one in lightness."""
FINE_SIGMA, COARSE_SIGMA = 0.8, 2
"""The blurs whose differences are the bands of texture energy."""
ENERGY_FLOOR, ENERGY_WEIGHT, ENERGY_OFFSET = 0.004, 0.2, 0.8
"""The energy of sensor noise, and the line that brings its logarithm to about 0 to 1."""
GRAIN_SIGMA, GRAIN_FLOOR = 1.5, 2e-4
"""The blur of the squared gradient that a texture's direction is relative to, and that of a flat area."""
WAVE_NUMBERS = (6, 15, 20, 14)
"""Radians for each unit of lightness (twice), red and yellow."""
WAVE_WEIGHT = 0.3

# Boundaries.
PYRAMID_HALVINGS = 4
SIDE_REACH = 1.5
"""How far either side of an edge is read, in the pixels of each level of the pyramid."""
TENSOR_SIGMAS = (0.7, 1.5, 3)
TENSOR_REACHES = (1.5, 2.5, 4)
"""The scales at which an edge's direction is measured, and how far to its sides each is read."""
DIRECTION_SIGMA, ALONG_SIGMA = 1.5, 1.2
"""The blurs before an edge's direction is taken, and before its power is read along it."""
WIDE_SIGMAS = (0.5, 3)
"""The blurs of the surroundings' power, at a quarter of the size."""
ALONG_REACHES = (4, 9, 18)
"""How far along an edge it is checked to go on."""
POWER_FLOOR = 1e-5
"""The squared gradient of a flat area, which keeps its logarithm finite."""

# Merging.
BASIN_SIGMA = 0.8
"""The blur of the boundary map before its watershed."""
SURROUND_SIGMA, SURROUND_FLOOR = 6, 0.05
"""A boundary stands out from the mean probability within this blur, plus this floor."""
VARIANCE_FLOOR, EXTENT_FLOOR = 1e-4, 0.05
"""They keep the spread and the extent of a tiny region away from zero."""
LARGEST_MEAN_AREA = 5000
"""Pixels: the mean region of a Berkeley picture in 30 parts. The network has seen little beyond it."""

# Training.
BOUNDARY_UNITS, MERGING_UNITS = (64, 32), (48, 24)
WEIGHT_DECAY = 0.02
BATCHES = (256,) * 6 + (1024,) * 4 + (4096,) * 4
"""The samples in a batch, for each epoch. Growing batches settle the weights."""
TRAINING_PIXELS, MOST_PIXELS_PER_PICTURE = 700_000, 20_000
FAR_PIXEL_WEIGHT, NEAR_SIGMA = 0.25, 2
"""Pixels within this blur of a marked boundary are drawn up to five times as often as those far from one."""
MARK_GAIN = 1.4
"""It brings a blurred boundary of two pixels back to about 1 at its middle."""
PAIRS_PER_ROUND = 40
MORE_THAN_PEOPLE = 1.3
"""The length of boundary drawn, over what people mark, at which F peaks on Berkeley's training pictures."""
