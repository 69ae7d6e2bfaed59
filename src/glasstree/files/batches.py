"""Reads a file a batch of rows at a time, with each column as a model's schema says."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import polars as pl

from glasstree.data.frames import encode
from glasstree.data.schema import Column, Kind, Schema, Target
from glasstree.data.table import ColumnTable, Table
from glasstree.errors import GlasstreeError, listing, warn
from glasstree.files.formats.opening import open_source
from glasstree.files.formats.source import Chunk, Source
from glasstree.files.infer.interpreter import Interpreter
from glasstree.files.matching import as_labels, match_columns, match_target, target_column
from glasstree.files.names import Names, folded
from glasstree.files.notes import warn_of_doubts
from glasstree.files.options import FilePath, ReadOptions
from glasstree.files.outcomes import Outcome, paired, some_of
from glasstree.files.weights import row_weights
from glasstree.kernels.arrays import Floats, Ints

#: From this many rows on, a column that is all blank, and had no blank in training, is an error.
DEAD_ROWS = 100


@dataclass
class Batch:
    frame: pl.DataFrame
    """The needed columns, under the model's names."""
    table: Table
    """The same, encoded."""
    target: Outcome | None
    """Of the same type as the model's classes, and null where a row has no label."""
    weights: Floats | None
    kept: pl.DataFrame
    """The columns to keep, as the file spells them."""

    def subset(self, rows: Ints) -> "Batch":
        return Batch(
            self.frame[rows] if self.frame.width else self.frame,
            self.table.subset(rows),
            None if self.target is None else some_of(self.target, rows),
            None if self.weights is None else self.weights[rows],
            self.kept[rows] if self.kept.width else self.kept,
        )


def read_batches(
    path: FilePath,
    schema: Schema,
    options: ReadOptions,
    needed: Iterable[int] | None = None,
    target: Target | None = None,
    keep: Sequence[str] = (),
    dates: Sequence[str] = (),
    lined_up: bool = True,
) -> Iterator[Batch]:
    """At least one batch of the `needed` columns of `schema` (default: all), rows in order.

    With `lined_up` and no `target`, rows of empty cells are kept, so that results match the file.
    The `keep` columns are copied as written, except that those in `dates` are parsed.
    """
    options = replace(options.for_model(schema), keep_empty=lined_up and target is None)
    indices = list(range(len(schema.columns)) if needed is None else needed)
    expected = schema.names + ([target.name] if target and schema.named else [])
    with open_source(path, options, expected) as source:
        names = Names(source.names)
        kept, dated = (list(dict.fromkeys(map(names.find, own))) for own in (keep, dates))
        roles = _roles(source, schema, target, options.weight)
        others = {*kept, *dict(roles.values()), *map(names.match, options.ignore)}
        found = match_columns(source, schema, indices, others, options)
        known = dict(roles.values()) | {name: schema.columns[at] for at, name in found.items()}
        wanted = [(found[index], schema.columns[index]) for index in indices]
        wanted += [*roles.values(), *((name, Column(name, Kind.DATETIME)) for name in dated)]
        as_text = {name: column.kind is not Kind.NUMBER for name, column in wanted}
        as_text |= dict.fromkeys(kept, True)
        interpreter = Interpreter(source, options, wanted, known, source.chunks({}, source.names))
        blanks = _Blanks([schema.columns[index] for index in indices], options.allow_blank)
        warned = set[str]()
        for chunk in source.chunks(as_text, stream=as_text.keys()):
            read = iter(interpreter.read(chunk))
            frame = pl.DataFrame({schema.names[index]: next(read) for index in indices})
            table: Table = ColumnTable([], chunk.cells.height)
            if indices:
                table = encode(frame, replace(schema, named=True), indices, warned)
            own = {role: next(read) for role in roles}
            labels = None
            if target:
                values = as_labels(own["target"], target)
                labels = paired(values, own.get("exposure"), own.get("event"))
            written = chunk.cells if chunk.written is None else chunk.written
            copied = pl.DataFrame({name: written[name] for name in kept}).with_columns(read)
            blanks.add(chunk, frame)
            yield Batch(frame, table, labels, row_weights(chunk, own.get("weight")), copied)
        warn_of_doubts(source.notes)
        for code in interpreter.unmatched():
            warn(f"--missing {str(code)!r} matches no cell of the columns that the model tests.")
        if options.keep_empty:
            blanks.warn(identified=bool(kept))


def _roles(
    source: Source, schema: Schema, target: Target | None, weight: str | None
) -> dict[str, tuple[str, Column]]:
    """For the target, weight, exposure and event: the file's name for it, and how to read it."""
    names, roles = Names(source.names), {}
    if target:
        roles["target"] = match_target(source, schema, target), target_column(target)
    for role, name, kind in (
        ("weight", weight, Kind.NUMBER),
        ("exposure", target and target.exposure, Kind.NUMBER),
        ("event", target and target.event, Kind.BOOLEAN),
    ):
        if name:
            roles[role] = names.find(name), Column(name, kind)
    return roles


@dataclass
class _Blanks:
    """Counts the empty rows and columns among the rows to score."""

    columns: list[Column]
    allowed: Sequence[str]
    n_rows: int = 0
    n_values: Counter[str] = field(default_factory=Counter)
    n_skipped: int = 0
    n_kept: int = 0
    first_kept: str = ""

    def add(self, chunk: Chunk, frame: pl.DataFrame) -> None:
        if chunk.empty and not self.n_kept:
            self.first_kept = chunk.place(chunk.empty[0])
        self.n_kept += len(chunk.empty)
        self.n_skipped += chunk.n_gaps
        self.n_rows += frame.height
        self.n_values.update({values.name: values.count() for values in frame})
        if chunk.is_last and self.n_rows >= DEAD_ROWS:
            self._refuse_dead_columns()

    def _refuse_dead_columns(self) -> None:
        allowed = set(map(folded, self.allowed))
        complete = (column.name for column in self.columns if column.complete)
        if dead := [n for n in complete if not self.n_values[n] and folded(n) not in allowed]:
            raise GlasstreeError(
                f"All {self.n_rows:,} rows are blank in {listing(dead)}, where no training row "
                "was. Check where the values come from. To score the rows without them, pass "
                f"--allow-blank {','.join(dead)!r}."
            )

    def warn(self, identified: bool) -> None:
        """Skipped lines do no harm if kept columns identify the results."""
        if self.n_kept:
            more = f" and {self.n_kept - 1:,} more" * (self.n_kept > 1)
            warn(
                f"There is no value in {self.first_kept}{more}. "
                "Such a row is kept, with all its values missing."
            )
        if self.n_skipped and not identified:
            warn(
                f"Skipped {self.n_skipped:,} blank line{'s' * (self.n_skipped > 1)}, "
                "so the results do not line up with the file's lines."
            )
