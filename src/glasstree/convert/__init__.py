"""Other tools' trees, and estimators, brought into the one `Tree`."""

import os
from typing import Any

from glasstree.kernels.threads import Threads
from glasstree.model.tree import Tree


def as_tree(model: Any) -> Tree:
    """The tree of a glasstree estimator, a `Tree` or a fitted scikit-learn decision tree."""
    tree = getattr(model, "tree_", model)
    if isinstance(tree, Tree):
        return tree
    from glasstree.convert.scikit import from_sklearn

    return from_sklearn(model)


def threads_of(model: Any) -> Threads:
    """As many as the model would predict with."""
    return Threads(getattr(model, "n_jobs", None))


def save(model: Any, path: str | os.PathLike[str]) -> None:
    """Write the model as versioned JSON. A failed write leaves an existing file whole."""
    from glasstree.model.file import write

    write(as_tree(model), path)
