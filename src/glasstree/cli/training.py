"""Opens the table of `fit` and `compare`."""

import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from glasstree.cli.options import ColumnOptions, FileOptions
from glasstree.cli.progress import progress
from glasstree.cli.rows import read_options
from glasstree.errors import GlasstreeWarning
from glasstree.files.labelled import Roles
from glasstree.files.training import Opened, open_in_memory


@contextmanager
def open_training(
    data: Path,
    columns: ColumnOptions,
    file: FileOptions,
    cluster: str | None = None,
    jobs: int | None = None,
    declared_order: bool = False,
    loss: str | None = None,
) -> Iterator[Opened]:
    # The account of the table names the identifiers, so nothing else need warn of them.
    warnings.filterwarnings("ignore", ".* different text in nearly every row", GlasstreeWarning)
    roles = Roles(
        columns.target,
        columns.task,
        columns.positive,
        columns.group,
        columns.time,
        columns.exposure,
        columns.event,
        loss,
    )
    given = data, roles, read_options(file, columns), jobs, declared_order
    if cluster:
        from glasstree.files.cluster_training import open_on_cluster
    with ExitStack() as stack:
        with progress("Reading"):
            opening = open_on_cluster(cluster, *given) if cluster else open_in_memory(*given)
            opened = stack.enter_context(opening)
        yield opened
