"""Checks the files that a command is to write, before it does any work."""

import os
from collections.abc import Iterable
from pathlib import Path

from glasstree.errors import GlasstreeError

#: In place of a file's name, standard input or output.
STANDARD = Path("-")
_NOT_WRITTEN = (".xlsx", ".xls", ".ods", ".arff", ".json", ".gz")


def check_outputs(
    *outputs: Path | None, inputs: Iterable[Path | None] = (), table: Path | None = None
) -> None:
    """Refuse, before any work, an output that has no place or would replace another file in use.

    `table` is one for `write_table`, which alone may be - for standard output.
    """
    if STANDARD in outputs:
        raise GlasstreeError("Only a table can go to standard output. Name a file in place of -.")
    taken = [path.expanduser() for path in inputs if path and path != STANDARD]
    for path in (path.expanduser() for path in (*outputs, table) if path and path != STANDARD):
        if path.is_dir():
            raise GlasstreeError(f"{path} is a folder. Name a file to write.")
        if not path.parent.is_dir():
            raise GlasstreeError(f"Cannot write {path}: there is no folder {path.parent}.")
        if not os.access(path if path.exists() else path.parent, os.W_OK):
            raise GlasstreeError(f"Cannot write {path}: it or its folder is read-only.")
        if any(_same_file(path, other) for other in taken):
            raise GlasstreeError(f"This command already uses {path}. Name another file to write.")
        taken.append(path)
    if table and (suffix := table.suffix.lower()) in _NOT_WRITTEN:
        raise GlasstreeError(f"Cannot write a table as {suffix}. Name a .csv or .parquet file.")


def _same_file(one: Path, other: Path) -> bool:
    if one.exists() and other.exists():
        return one.is_file() and one.samefile(other)
    return one.resolve() == other.resolve()
