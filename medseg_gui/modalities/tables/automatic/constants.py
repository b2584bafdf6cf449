"""The default's tuned constants.

Unless said otherwise, each was chosen by eye on the development half of the sweep and on the generated tables
of the benchmark.
"""

# The screen.
LEAST_ROWS = 8  # That a pair must share.
SCREENED_ROWS = 4000
LEAST_SCREENED_PATIENTS = 200  # Rather than fewer whole ones, rows of all are screened.
SCORE_CAP = 3  # In standard deviations: so that two rare values that meet once are no evidence of a shape.
LUMPY = 3.5  # A row's greatest sum of squared level scores, above which a column has rare values.
WHOLE_OVERLAP = 0.8  # The share of each column's rows that a pair must have, for its scores to be orthogonal.
LEVEL_WEIGHT = 0.7  # The share of a pair's chance of passing that goes to its test of level.
ROUGHNESS = 0.7  # The screen's strength may be as little as this share of the fitted one.

# How the rows hang together.
LEAST_PATIENTS = 8  # For an identifier whose heading does not say that it is a person.
LEAST_REPEATED = 0.1  # The share of rows that must be a patient's second or later.
EVEN_STEPS = 0.7  # The share of a clock's steps that are alike.
CAUTION_P = 0.002  # Strict, as a pair was picked from many: to be reached by patient, or beyond drift.
HAZARD_P = 0.01  # To be reached by the hazards, for a follow-up time.

# What a card says.
SHAPE_OVER_LEVEL = 2  # How many times stronger a pattern must be than the trend, to be told instead.
SHAPE_P = 0.01
LEAST_SCORE_LEVELS = 4  # Numbers with so many values are a scale, though few enough to be groups too.
TREND_SHARE = 0.85  # Of η: a rank correlation that reaches it tells all there is.
PLAIN_TREND = 0.3  # A rank correlation that no sentence may hide.

# Families.
LEAST_FAMILY_ROWS = 30  # In fewer, groups fail to overlap by chance.
RECODED = 0.999  # A rank correlation, or a share of rows that follow a rule.
CUT_GAP = 0.15  # Groups cut from a number leave no gap wider than this share of its spread.
FORMULA_RESIDUAL = 1e-3  # The share of variance that rounding leaves to a sum or a product.
MOST_FORMULA_COLUMNS = 80
REPEAT_CORRELATION = 0.3
REPEAT_SCALE = 3  # How many times wider one repeat may spread than another.
MOST_FOLDED = 300  # Pairs.
