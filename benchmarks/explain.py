"""Explanations against LightGBM's contributions, on every shape and through every interface."""

from functools import cache, partial

import glasstree as gt
from benchmarks.every_size import at_every_size
from benchmarks.harness import Race, made_up
from benchmarks.learners import lightgbm, with_categories
from benchmarks.predict import cases, labelled, often

# An explanation has a line for each row and node, which for all of 5M rows would take 5 GB.
_MOST_ROWS = 1_000_000
_PEER = "pred_contrib of 20 LightGBM stumps"


def _contributions(peer, rows):
    return peer.predict(with_categories(rows), pred_contrib=True)


def _of_stumps(case):
    _contributions(case.stumps, case.X)


def races(data):
    works = {
        "the top 4 reasons": lambda case: gt.reasons(case.model, case.X),
        "bands": lambda case: gt.bands(case.model, *case.rows),
        "rules": lambda case: gt.rules(case.model, *case.rows),
        "explain by rule": lambda case: gt.explain(case.model, case.X),
        "explain by column": lambda case: gt.explain(case.model, case.X, by="column"),
        "explain by band": lambda case: gt.explain(case.model, case.X, by="band"),
    }
    yield from at_every_size(*((*work, _PEER, _of_stumps, 2) for work in works.items()))
    X, y = made_up(100_000)
    model, peer = gt.ADTreeClassifier(20).fit(X, y), lightgbm(X, y, n_estimators=20, num_leaves=2)
    for work, ours in (
        ("the top 4 reasons", partial(gt.reasons, model, X)),
        ("bands", partial(gt.bands, model, X, y)),
    ):
        theirs = partial(peer.predict, X, pred_contrib=True)
        yield Race(f"{work}, 20 splits: 100k", ours, _PEER, theirs, 2)
    for case in cases():
        model, n_classes = cache(partial(case.fitted, gt.ADTreeClassifier(20))), len(set(case.y))
        # With more than two classes, a round has a stump for each.
        n_rounds, n_stumps = (20, 20) if n_classes == 2 else (1, n_classes)
        peer = cache(partial(lightgbm, case.X, case.y, n_estimators=n_rounds, num_leaves=2))
        for name, ours, theirs in case.forms:
            if ours.shape[0] > _MOST_ROWS:
                name, ours, theirs = f"1M of {name}", ours[:_MOST_ROWS], theirs[:_MOST_ROWS]
            for by in ("rule", "column"):
                yield Race(
                    f"explain by {by}, 20 splits: {labelled(name, ours)}",
                    often(lambda rows, model=model, by=by: gt.explain(model(), rows, by=by), ours),
                    f"pred_contrib of {n_stumps} LightGBM stumps",
                    often(lambda rows, peer=peer: _contributions(peer(), rows), theirs),
                    must=2,
                )
