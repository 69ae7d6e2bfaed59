"""How fast an edit is, against fitting the model again."""

from functools import partial

import glasstree as gt
from benchmarks.every_size import at_every_size, learner, own_fit
from benchmarks.harness import Race, made_up

_PEER = "our own fit of that size"


def _edited(case, **change):
    gt.edit(case.model, *case.rows, **change)


def races(data):
    X, y = made_up(100_000)
    yield Race(
        "edit: new bands for one column of 20 splits, 100k rows",
        partial(gt.edit, learner().fit(X, y), X, y, bands={"x4": [-1, 0, 1]}),
        _PEER,
        partial(learner().fit, X, y),
        must=2,
    )
    yield from at_every_size(
        ("edit, new bands", partial(_edited, bands={"age": [30, 45, 60]}), _PEER, own_fit, 2),
        ("edit, a rule", partial(_edited, add="age < 40 and ratio < 0"), _PEER, own_fit, 2),
    )
