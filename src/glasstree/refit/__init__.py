"""Ridge refits of all the values of an alternating tree, for its learner and its pruners."""

from glasstree.refit.tree import refit

__all__ = ["refit"]
