"""The tuned constants of the decompositions.

The paper's appendix is lost, so none is the paper's. All were chosen by eye, on the generated relations and
the clinical tables of the Tables tab's benchmark.
"""

# Choosing among models. A plainer one wins if its gain is within the sum of the first three of the best.
TIE_NATS = 0.02
TIE_SHARE = 0.04  # Of the best gain.
TIE_NATS_IN_ALL = 3  # Shared among the rows.
WIDEST_TIE_SHARE = 0.3  # Of the best gain.

# Logarithms are tried where a column's largest value is this many times its least.
LOG_DENSITY_RATIO = 5
LOG_LINE_RATIO = 1.5

# Shapes.
RING_HOLE = 0.6  # The 10th percentile of the radii over their median, above which points form a ring.
FLAT_CURVE = 0.6  # A curve's rise, in mean residuals, below which it is level.
VARYING_SPREAD = 1.5  # The widest spread about a level curve over the narrowest.
KNOTS = (3, 12)  # The fewest and the most in a spline.
ROWS_FOR_A_SPREAD = 40
MOST_SPREADS = 7

# Groups.
MOST_CENTRES = 8
LEAST_MODE = 0.1  # As a share of the highest density.
VALLEY = 0.55  # Between two modes, or two groups, the density falls below this share of the lower one.
VALLEY_BANDWIDTH = 0.04  # As a share of the distance between two centres.
SPARSE_BANDWIDTH = 0.3  # The same, added for each √(dimensions / points).
LEAST_SEPARATION = 1.75  # The distance between two groups' centres, in their median radii.
CENTRE_GAIN = 0.02  # In nats a row: what one more published centre must bring.
CANDIDATE_GAIN = -0.05  # The same for the centres that groups grow from, of which too many do no harm.
CENTRE_ROWS = 1000  # Candidate centres are sought among about so many.
SETTLING_STEPS = 5
LEAST_CLUSTER_ROWS = 8
LEAST_CLUSTER_SHARE = 0.03
LEAST_GROUP = 5  # Rows that a category needs for a density of its own.

# Wild values.
FAR_SPANS = 4  # How far a far value lies outside the central 80 %, in widths of that range.
SKEW_POWER = 1.5  # A skewed column may reach its 90th percentile times (90th / 10th) to this power,
MOST_SKEW = 30  # with that ratio held to this.
WILD_RESIDUAL = 3  # In mean residuals: where a row's weight in a fit is halved.
