"""Reads the columns of one file, with the codes and conventions that hold for each."""

from collections.abc import Iterable, Mapping, Sequence

import polars as pl

from glasstree.data.schema import Column
from glasstree.files.codes import Code, parse_codes, parse_special
from glasstree.files.formats.source import Chunk, Source
from glasstree.files.infer.column import ColumnReader
from glasstree.files.infer.conventions import Resolver
from glasstree.files.infer.evidence import Evidence
from glasstree.files.infer.numbers import number_of, whole_numbers
from glasstree.files.names import Names
from glasstree.files.options import ReadOptions
from glasstree.kernels.threads import LONG_COLUMN, Threads


class Interpreter:
    """`wanted` are the file's names for the columns to read, each with what is known of it.
    `known` is the same for all columns. `chunks` are all those of the file, in case of doubt.
    """

    def __init__(
        self,
        source: Source,
        options: ReadOptions,
        wanted: Sequence[tuple[str, Column | None]],
        known: Mapping[str, Column],
        chunks: Iterable[Chunk],
    ) -> None:
        names = Names(source.names)
        self._source, self._missing = source, parse_codes(options.missing, names)
        self.special = parse_special(options.special, names)
        # The model's codes go by its own names, which differ where columns go by position.
        trained = {name: known[name].name if name in known else name for name in source.names}
        self._kept = parse_codes(options.kept.missing, Names(dict.fromkeys(trained.values())))
        by_chunk = (Evidence.of(chunk.cells, source.decimal) for chunk in chunks)
        resolver = Resolver(by_chunk, options, known, source.separator)
        self.readers = [
            ColumnReader(
                name, own, self._codes(name, own, trained[name]), source, options, resolver
            )
            for name, own in wanted
        ]

    def read(self, chunk: Chunk) -> list[pl.Series]:
        """The wanted columns. Their notes are added to the source's."""
        cells = chunk.cells.to_dict()
        free = [cells[own.name] for own in self.readers if own.takes_any_number()]
        cells |= {own.name: own for own in whole_numbers([c for c in free if c.dtype == pl.String])}
        columns = [(reader, cells[reader.name]) for reader in self.readers]
        work = 10 * chunk.cells.height * len(columns) * (chunk.cells.height >= LONG_COLUMN)
        with Threads(pl.thread_pool_size()) as threads:
            values = threads.map(lambda pair: pair[0].read(pair[1], chunk.place), columns, work)
        notes = [note for reader in self.readers for note in reader.notes]
        self._source.notes[:] = dict.fromkeys(self._source.notes + notes)
        return values

    def unmatched(self) -> list[Code]:
        """The user's missing codes that no cell has held so far, and that the model lacks."""
        return [
            code
            for code in self._missing
            if code not in self._kept
            and not any(code.is_for(own.name) and code.text in own.matched for own in self.readers)
        ]

    def _codes(self, name: str, known: Column | None, trained: str) -> list[str | float]:
        """A column's codes for a blank, less those that are special codes in this column."""
        texts = [code.text for code in self._missing if code.is_for(name)]
        texts += [code.text for code in self._kept if code.is_for(trained)]
        special = [number_of(code.text) for code in self.special if code.is_for(name)]
        if special := [*special, *(known.special if known else ())]:
            texts = [text for text in texts if number_of(text) not in special]
        return list(dict.fromkeys([*texts, *(known.missing if known else ())]))
