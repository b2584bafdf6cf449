"""The default's tuned constants. "Kvasir" is the key frames of three Kvasir-Capsule studies.

Colour is always a difference of logarithms within one study, which a camera's white balance cannot change.
"""

# One frame. Chosen by eye on Kvasir.
LIT = 40  # Grey levels of red or green, above which a pixel's colour counts.
WELL_LIT = 80  # Grey levels of red, above which a pixel can be the reddest spot.
LEAST_LIT = 0.1  # The share of the field that is lit in a usable frame.
ROUGH = 0.04  # Fine detail in log G, above which a spot is froth.

# Radio noise. Set between 508 real frames from three cameras and generated noise.
NOISE_GRAIN = 0.55  # Mean fine detail of log G over its SD. Unrelated pixels give 0.75.
NOISE_COLOUR = 0.2  # Distance from grey in log ratios. Froth can be as grainy, but has a colour.
NOISE_SPECKLE = 0.12  # Mean fine detail of log(R/G). Real frames stay below half of it.

# The signs. Chosen by eye on Kvasir, and for the oesophagus on generated frames.
SPREADS = {"red": 0.05, "yellow": 0.1, "relief": 0.3, "grain": 0.25}  # Usual SD within one organ.
GREENER, GREENER_SCALE = 0.13, 0.06  # Fall in log(R/G) at the caecum, and the excess that counts in full.
WIDER, WIDER_SCALE = 0.8, 0.4  # The same for the stomach's relief, less its yellow.
GUESS_REACH = 3  # Times the first guess at the duodenum: the stretch in which its two levels are measured.
YELLOW_WEIGHT = 1.2  # Relief that one unit of log(G/B) is worth.
PALER, PALER_SCALE = 0.25, 0.1  # The same for the oesophagus's lower log(R/B).
LESS_RED = 0.12  # The part of that which must show in log(R/G), so that a stomach without bile is not pale.
MOSTLY_FROTH, LITTLE_FROTH = 0.6, 0.2  # Shares of the view at which a frame counts not at all, and in full.
FIRST_MUCOSA = 1 / 7  # The share of a study that gives the first guess at its mucosa's colour,
MUCOSA_PERCENTILE, STOMACH_PERCENTILE = 70, 60  # and the percentiles that pass over bile and residue.
LEAST_COLON, LEAST_COLON_SHARE = 3, 1 / 400  # Evidence that makes an organ: in frames, and of the study.
LEAST_EARLY_ORGAN = 1.5
LEAST_VISIT, LEAST_VISIT_SHARE = 15, 1 / 500  # The same for a visit that counts as the first entry.
SLIP_REACH = 0.05  # Of the study: how long before the lasting entry such a visit may lie.
NEAR_FRAMES, NEAR_SHARE = 20, 0.05  # Either side of a cut, from which its discriminant is learnt.
FAINT_STOMACH = 0.5  # Fall in relief alone that shows the stomach of an excerpt, as when it holds bile.

# Anatomy. From the experts' labels of 54 Galar studies (Le Floch et al. 2025).
WHOLE_STUDY = 4000  # Frames of the shortest. A study as long as this is taken to have a stomach.
LATEST_GASTRIC = 0.1  # Of a study. The latest entry was at 0.07.
LATEST_DUODENAL = 0.7  # Of the frames before the colon. The latest was at 0.69.

# The network. Our choices, for about a minute's work on two cores.
SIDE = 224  # Pixels.
FEWEST_SURVEYED, MOST_SURVEYED = 200, 900  # Evenly spaced frames, before more around each boundary.
SURVEYED_SHARE = 1 / 8  # Of a study, between those two.
AGREEMENT_FRAMES, AGREEMENT_SHARE = 3, 0.002  # Two methods agree within this many frames, or this share.
PENALTY = 30  # The classifier's C, for descriptions of unit length.
