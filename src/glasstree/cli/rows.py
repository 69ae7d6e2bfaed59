"""From the command line's groups of options to a file's rows."""

from dataclasses import asdict
from pathlib import Path

from glasstree.cli.options import ColumnOptions, FileOptions, LabelOptions
from glasstree.files.options import ReadOptions
from glasstree.files.scoring import AllRows, joined, read_for, read_labelled_for
from glasstree.model.tree import Tree

_FOR_THE_READER = ("categorical", "ordered", "dates", "special", "ignore", "weight")


def read_options(file: FileOptions, columns: ColumnOptions | None = None) -> ReadOptions:
    of_columns = {name: getattr(columns, name) for name in _FOR_THE_READER if columns}
    return ReadOptions(**asdict(file), **of_columns)


def all_rows(tree: Tree, path: Path, labels: LabelOptions | None, file: FileOptions) -> AllRows:
    """The columns that `tree` tests. Given `labels`, only the labelled rows, with their labels."""
    if labels is None:
        return joined(tree, read_for(tree, path, read_options(file)))
    return joined(tree, read_labelled_for(tree, path, labels, read_options(file)))
