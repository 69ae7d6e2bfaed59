"""Critical-value pruning (Mingers): keeps the strong splits and the way down to them."""

import numpy as np

from glasstree.kernels.arrays import x_log_x
from glasstree.prune.costs import by_class, gains, none_below
from glasstree.prune.job import Job, Pruned, check_amount


def critical_value(job: Job, *, value: float = 10.83) -> Pruned:
    """The default is the G that chance exceeds once in 1,000 two-by-two tables."""
    check_amount("value", value)
    counts = by_class(job.tree.stats)
    deviances = 2 * (x_log_x(counts.sum(axis=0)) - x_log_x(counts).sum(axis=0))
    strengths = np.maximum(gains(job.tree, deviances), 0)
    return Pruned.removing(job.tree, none_below(job.tree, strengths >= value))
