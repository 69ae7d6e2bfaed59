"""Reads tables from files of every supported format.

`open_source` turns a file of any format into chunks of cells, and `Interpreter` gives the cells
of a text format their types: inferred in `read_file`, and taken from a model in `read_batches`.
"""

from glasstree.files.batches import Batch, read_batches
from glasstree.files.names import find_column
from glasstree.files.options import ReadOptions
from glasstree.files.table import Reading, read_file, read_table

__all__ = [
    "Batch",
    "ReadOptions",
    "Reading",
    "find_column",
    "read_batches",
    "read_file",
    "read_table",
]
