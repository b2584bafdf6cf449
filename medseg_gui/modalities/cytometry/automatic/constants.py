"""The default method's tuned constants.

"Library units" run from 0 to 4.5 along an axis. A "spread" is the root mean square, over the channels, of
a distance in standard deviations of the library's median blast population. "Tuned" means chosen on the
marrows a, b and c, and on one quarter of the patients of the public library (Reiter et al. 2019).
"""

# Clean-up gates, chosen by eye on the marrows a, b and c.
FEWEST_GATED = 100  # Events, below which no gate is placed.
DEBRIS = 0.3  # Of a lymphocyte's forward scatter.
GRANULAR = 4  # Times a lymphocyte's side scatter.
DOUBLET = 1.22  # Times a single cell's pulse width.
DOUBLET_DEVIATIONS = 5  # Standard deviations of that width, where this is more.
NUCLEAR_REACH = 0.25  # Of the axis, below the 90th percentile: the brightest population.
NUCLEAR_DEVIATIONS, NUCLEAR_MARGIN = 6, (0.13, 0.22)  # Its lower edge, and that edge's limits on the axis.
CD19_VALLEY = (0.3, 0.6)  # Of the axis: where negative cells end and positive ones begin.

# The event network and what it is trained on. From a trial on a fourth marrow, unless said otherwise.
RECIPE = 1  # Raise it with any change to the training, so that kept networks are trained again.
HIDDEN_UNITS = (96, 64)
FLOOR = 0.3  # Library units. Below it, values say more about compensation than about the cell.
STAIN_GAIN, SCATTER_GAIN = 0.3, 0.12  # Standard deviations of a log gain, for each channel.
COMMON_GAIN = 0.3  # The same, for all stains together. Tuned.
LOGICLE_WIDTHS = (0.5, 1.15)  # Decades.
SAMPLE_EVENTS = {"other": 180, "normal_b": 135, "blast": 135}  # Drawn for each simulated sample. Tuned.
TAIL_SHARE, TAIL_VARIANCE = 0.15, 3  # Real normal cells have longer tails than Gaussians. Tuned.
NUISANCE_EVENTS = 15  # For each kind of cell that libraries lump in with others. Tuned.
SIMULATED_SAMPLES = (600, 3000)  # The fewest and the most.
SIMULATED_PER_REAL = 10  # Between those limits.
WITHOUT_REFERENCE = 0.3  # The share of simulated samples whose normal B cells are not told to the network.
REFERENCE_NOISE = 0.12  # Library units, so that the network cannot know a patient by them. Tuned.
REFERENCE_EVENTS, FEWEST_REFERENCE = 20_000, 20  # Events searched for normal B cells, and the fewest to find.
SURELY_NORMAL = 4  # Log odds against any blast, for a normal B cell to count. Tuned.
PASSES, FIRST_RATE = 2, 4e-3
POSITIVE = 2  # Library units: a population brighter than this has a marker, and can lose it.
LOST, GAINED = (0.85, 0.4), (3, 0.45)  # Mean and standard deviation in library units, by eye on the library.
UNSPECIFIC_LEVELS, UNSPECIFIC_NOISE = (2.2, 4.5), 0.45  # Library units, by eye on the marrows a and c.
UNSPECIFIC_SIZES = (0.6, 2.5)  # Times a B cell's scatter, likewise.
PLASMA_CELLS = {  # Mean and standard deviation in library units, by eye on the marrow a.
    "FSC-A": (1.7, 0.5),
    "SSC-A": (0.7, 0.3),
    "CD19": (2.8, 0.45),
    "CD10": (1.1, 0.45),
    "CD20": (1.3, 0.6),
    "CD45": (3.3, 0.35),
    "CD34": (0.9, 0.4),
    "CD38": (3.6, 0.35),
}

# Guidance by a diagnosis.
GUIDED_SAMPLES = 300  # Simulated from the diagnosis; as many again from a library, if there is one.
DRIFT = {"CD10": -2.0, "CD34": -2.0, "CD20": 2.0, "CD45": 1.2}  # The most log gain that treatment brings.
UNDRIFTED = 0.25  # The share of simulated follow-ups without that drift. Tuned.
FREE_DRIFT = 0.3  # Standard deviation of the blasts' own log gain in every stain. Tuned.
SURROUND_VARIANCE = 20  # Times the blasts': with no library, whatever lies that far out is not a blast.
B_CELL_MARKERS = ("CD19", "CD10", "CD20", "CD45", "CD34", "CD38")
B_CELL_STAGES = (  # In library units: rounded k-means centres of the public library's normal B cells.
    (2.8, 1.2, 3.0, 3.4, 1.1, 1.8),
    (3.1, 1.4, 3.1, 3.7, 1.6, 2.0),
    (2.8, 1.5, 2.4, 3.2, 1.5, 2.3),
)
B_CELL_SPREAD = 0.35  # Library units.

# Populations. Tuned.
NEIGHBOURS = 8  # Events, itself included, whose mean log odds an event is judged by.
NARROWEST = 0.16  # Library units: the least standard deviation that a spread rests on.
LOOSEST = 1.35  # Spreads, to the farthest of them. Strays lie farther apart.
SURE = 2.4  # Mean log odds that prove a population. Chosen on draws from all the library's patients.
LIKELY = 1.0  # Log odds that an anchor needs of its own.
CONTINUING = 3.4  # Mean log odds that continue a proven population of a few hundred events or fewer.
BELOW_PEAK = 1.5  # In log odds: a faint population continues this far below its surest event.
LARGE_SHARE = 0.01  # Of the cells. The log of how many times this a population is counts towards those odds.
SUSPECT = 1.8  # Mean log odds of a population to review.
UNLIKELY = -4  # Log odds below which an event is no neighbour of any blast.
REACH = 0.83  # Spreads, from a population's anchors to its last events.
DENSE_ANCHORS = 80  # With fewer, the reach grows as the gaps between them do,
PLAIN_BLAST = 2  # but only for events above these log odds. Chosen with SURE.
MEMBER_ODDS = 1.2  # Added to the log odds of an event within that reach.
SECOND_SHARE = 0.03  # Of the blasts: a smaller second population is only their fringe.
FEWEST_COMPARED = 30  # Blasts, and events of a sibling population, for their shapes to be compared.
SIBLING_GAP = 3  # The blasts' standard deviations, by which a sibling differs in its one marker.
SIBLING_CORE = 0.4  # The least share of a sibling that lies where the blasts have their inner half.
UNLIKE = 0.8  # Library units over the antibodies, from a cluster to the nearest that the library knows.

# The time gate. Chosen by eye on simulated runs and on the instrument files.
SLICE_EVENTS, MOST_SLICES, FEWEST_SLICES = 100, 400, 10  # The run is cut into slices of equal counts.
STRAY_DEVIATIONS = 5  # Standard errors of a slice's mean rank, by which it strays.
RUN_DEVIATIONS = 3.5  # And robust standard deviations of the run's own slices.
STRAY_RANK = 0.1  # And the least shift in that mean, where ranks run from 0 to 1.
STRAY_RATE = 2.5  # Times faster or slower than the median slice.
MOST_HICCUPS = 10  # More changes of rate than this are a pump's pulse, and only those twice as bad count.
FRINGE = 0.55  # Of those limits: a slice beside an unstable stretch joins it.
