"""The default method's tuned constants.

All were chosen by eye on generated hearts with seeds below 100, with the four COSMAS movies and the
microbundle movie in view. None comes from the paper.
"""

# Bad frames
TILES = 8  # Along each side of the field.
UNLIT_SHARE = 0.6  # Of the lit frames' brightness. Darker frames are unlit, however many there are.
WARM_UP_SHARE = 0.9  # Of the later frames' brightness, which a warming lamp starts below…
WARM_UP_RANGES = 1.5  # …by this many times their range.
LONGEST_FLASH = 20  # Frames.
FLASH_SIGMAS = 8.0  # A flash's edges, in standard deviations of a tile's change from frame to frame…
FLASH_LEAST = 0.1  # …as a share of the liveliest tile's range…
FLASH_EDGE = 0.45  # …and as a share of the flash's own height.
FLASH_AT_ONCE = 0.6  # Of the tiles that a flash reaches, that jump in the same frame.
MOST_FLASHING = 0.2  # Of the frames. What fills more is the signal.

# Signal and noise
ACTIVE = 4.0  # Standard errors from zero at which a signal is not noise.
CLEAR = 9.0  # Standard errors at which single pixels can be classified without smoothing.
MOST_SIGMA = 2.5  # Pixels of blur that a weak signal may be given.
USUAL_WINDOW = 8  # Frames that are averaged to judge still tissue.
BLANKED_SHARE = 0.15  # Of the field. More constant dark pixels are a background, and not dead.

# Whether a still field has a background that is not silent
FAINT_RATIO = 3.0  # How many times weaker than tissue such a background is.
FAINT_FLOOR = 12.0  # How many times weaker than strong tissue all amplitudes count alike.
MOST_BETWEEN = 0.12  # Share of the field that may lie in the gap between the two.
LEAST_FAINT_ACTIVE = 0.35  # Share of that background that carries signal.

# Outlines
EDGE_LEVEL = 0.42  # Of the step at an edge. A half would suit a blurred step; less suits a rim that curves.
EDGE_WEIGHT = 2.0  # How much the place on the edge counts in k-means, against 1 for other features.
BACKGROUND_DISCOUNT = 0.9  # Fixed, so that lowering the discount can only make the mask stricter.
LABEL_WEIGHT = 0.5  # What a class's drawn pixels count for, as a share of all its other training pixels.
SPECK_SHARE = 0.01  # Of the largest piece of tissue.
CRUMB_SHARE = 0.001  # Of the frame.

# Moving tissue
KEY_FRAMES = 8  # Levels are measured in these and interpolated, which follows bleaching.
WANTED_CONTRAST = 14.0  # Tissue over background in standard deviations of noise, after averaging.
LOG_OFFSET = 0.3  # Of tissue's brightness, added before the logarithm.
SWEPT_SHARE = 0.025  # Of the tissue's area, that its outline must sweep for a mask in each frame.
BODY_LEVEL, SWEPT_LEVEL, BARE_SHARE = 0.5, 0.55, 0.3  # Of tissue's brightness: always, at most, and at least.
FILLED_SHARE = 0.9  # Of the field. If more of it changes, it has no background to measure.
DARKER_THAN_EDGE = 0.25  # Of the brightness at the edge of a busy field, for its middle to be a dark body.
MOVING_RIM_SHARE = 0.3  # Of the rim of an object that has no signal of its own.
