"""The default learner's constants, each with its reason.

A gain is twice a rise in log-likelihood, so a useless splitter chosen blindly gains about 1.
A table's idleness is the log of how many columns it has for each whose best cut is significant.
"""

# When growth stops.

#: What a splitter must gain, plus the idleness. The best useless one gains about this much.
PRICE = 5.0
#: A tree must gain this much more, since some size nearly always beats the root by chance.
FIRST_PRICE = 6.0
#: A splitter is worth reading if it takes this share off the loss.
WORTH_READING = 0.0004
#: Nobody reads more, and `max_splits` can still ask for it.
MOST_SPLITS = 64
#: A splitter can open the way for better ones, or be made useless by them. So growth goes this far
#: past the size, and the least useful splitters are dropped.
SPARE = 3
#: Under this, a splitter does nothing even where `max_splits` leaves room for it.
LEAST_GAIN = 0.2

# What a splitter pays, since some gain more by chance than others and are harder to read.

#: For each level of nesting: a factor on the gain, and a cost. Small trees need the factor.
DEPTH_FACTOR, DEPTH_COST = 0.9, 3.0
#: For a set of categories: this times the log of how many such sets there are, which is a little
#: over what the best useless one gains. The scan for the set charges by the category instead.
SET_COST, LEVEL_COST = 1.4, 1.0
#: For a new column: this times the idleness.
IDLE_COLUMN_COST = 2.0
#: Splitters are picked for looking large, so the ridge is stronger than their values suggest.
RIDGE_LUCK = 1.5
#: A factor on the ridge for each level of nesting, as deeper effects are smaller.
RIDGE_BY_DEPTH = 1.3

# The smooth model.

#: Where even the last splitter wanted gains this much, smoothing would only cost time.
AMPLE = 9.0
#: Where no splitter pays, it gets no more steps than this over the p-value of all its curves. So
#: one table of pure noise in ten gets a splitter, and one in thirty gets three or more.
DOUBT = 0.1
#: A curve's k-th cosine has a prior deviation of 1 / k to this power, beside 1 for a category.
ROUGHNESS = 1.6
#: The fewest and the most cosines in a curve. More add nothing that bands could show.
COSINES = 3, 6
#: Its cost grows with the square of its terms. Curves get fewer cosines to keep to this many, and
#: the columns of least gain are left out beyond twice as many.
TERMS = 200
#: The columns share this much variance before it is estimated.
FIRST_VARIANCE = 4.0
#: Each column's variance is pulled to that of all columns, as if by so many more terms.
POOLING = 5.0
#: The fewest Newton steps, and the estimates of the variances in each. More gain nothing.
ROUNDS = 3
#: A step needs no new sums of the rows while the last ones foretell the loss to this share.
NEAR_ENOUGH = 0.002

# Banding.

#: On the smallest tables, a step is still not worth reading under this gain.
LEAST_READING = 0.03
#: A new table costs as much as this many more steps, as tables are a reader's first cost.
TABLE_READING = 2.5
#: A condition pays this share of a step, times the log of how many others are as simple.
DETAIL_READING = 0.4
#: Rows are weighted by the curvature at this share of the way from the root's score to their own.
TOWARD_ROOT = 0.6
#: Bands are chosen as if the table had so many more rows a column, with independent columns.
INDEPENDENT_ROWS = 2.0
#: The smooth scores are shrunk already, so bands get only this ridge.
BANDING_RIDGE = 0.05
#: A banded tree has more and smaller steps, so a later refit on labels needs this much more ridge.
REFIT_RIDGE = 2.0

# Conditions.

#: A jump of so many log-odds or standard deviations is sharp: a few rows on the wrong side matter.
SHARP = 2.5
#: Bin edges that gain within this of the best all have a say, since the very best is partly luck.
BLUR = 6.0
#: A threshold may be rounded to anywhere in this middle share of its likely places.
ROUNDING = 0.7
#: Pulls a rare category to the middle of the order in which sets are tried, as so much curvature.
LEVEL_PRIOR = 2.0
#: Fewer blank rows than this cannot show which branch a blank belongs in.
FEWEST_BLANKS = 5

# Speed.

#: A longer Newton step in a logarithm may overshoot.
LONGEST_STEP = 2.0
#: A refit during growth stops when a step would gain less.
CLOSE_ENOUGH = 0.25
#: The candidates that get a score test. At most 16, as each has a bit in `ScoredRows.overlaps`.
SHORTLIST = 10
#: A round takes a splitter for every so many still to come. Those after the first need this share
#: of its merit, and no more correlation with any before.
ROOM_FOR_ONE, NEARLY_AS_GOOD, UNRELATED = 4, 0.4, 0.3
#: Past `MOST_SPLITS` no one splitter matters, and a refit costs much: only near copies must wait.
NEAR_COPY = 0.7
#: A table is large if a histogram takes this many updates: more than Python's own share of a round.
LARGE = 100_000
#: There a round searches this share of the nodes, but no fewer than so many.
SEARCHED_SHARE, FEWEST_SEARCHED = 0.25, 8
#: A splitter that takes a greater share off the loss changes what every node offers, so both of
#: these short cuts pause.
UPHEAVAL = 0.05
