"""CSV and other delimited text. The table is found within the file once, and polars parses it."""

from codecs import BOM_UTF8
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from functools import cache
from itertools import accumulate, compress, islice, product
from pathlib import Path

import polars as pl

from glasstree.errors import GlasstreeError
from glasstree.files.formats import byte_scans
from glasstree.files.formats.dialect import find_dialect
from glasstree.files.formats.lines import lines_before, name_fault
from glasstree.files.formats.source import Chunk, Source, empty_rows, rows_of_data
from glasstree.files.infer.codes import may_be_codes
from glasstree.files.infer.footer import TAIL_ROWS, find_footer
from glasstree.files.infer.header import HEAD_ROWS, find_header
from glasstree.files.infer.numbers import are_plain_fractions
from glasstree.files.infer.text import only_where
from glasstree.files.options import ReadOptions

CHUNK_BYTES = 1 << 24

_HEAD_CELLS = 50_000
_TAIL_BYTES = 1 << 15
# Blanks where they are bare among quoted texts.
_BARE_BLANKS = ["NA", "nan", "NaN", "NULL"]


class Delimited(Source):
    typed = False

    def __init__(
        self, path: Path, options: ReadOptions, expected: Collection[str], notes: list[str]
    ) -> None:
        super().__init__(notes)
        self._path, self._keep_empty, skip = path, options.keep_empty, options.skip or 0
        with path.open(encoding="utf-8-sig", newline="\n") as file:
            self._dialect = find_dialect(islice(file, skip, None), options, expected)
            self.separator = self._dialect.separator
            file.seek(0)
            head = list(_head(self._dialect.rows(islice(file, skip, None)), options.kept.skip or 0))
        header = find_header([row for _, row in head], options, expected)
        self.names, self.unnamed, self.has_header = header.names, header.unnamed, header.found
        notes += header.notes
        self._skipped = skip + (head[header.first_row - 1][0] if header.first_row else 0)
        with path.open("rb") as binary:
            binary.seek(len(BOM_UTF8) * (binary.read(len(BOM_UTF8)) == BOM_UTF8))
            above = list(islice(binary, self._skipped))
            self._start, self._stop = binary.tell(), path.stat().st_size
            lines = list(islice(binary, skip + head[-1][0] - self._skipped))
        # A level that the model's own file wrote without quotes is no blank.
        levels = () if options.kept.quotes_texts else options.levels
        self._blanks = [blank for blank in _BARE_BLANKS if blank not in levels]
        self._lay_out(above, lines, options)
        self._stop = self._end_of_table(_TAIL_BYTES + 10 * max(map(len, lines), default=0), options)
        if self._stop < self._start + sum(map(len, lines)):
            self._lay_out(above, lines, options)

    def _lay_out(self, above: list[bytes], head: list[bytes], options: ReadOptions) -> None:
        """Find from the table's first lines how to parse it."""
        ends = accumulate(map(len, head), initial=self._start)
        lines = [
            line.decode() for line, start in zip(head, ends, strict=False) if start < self._stop
        ]
        rows = [row for _, row in self._dialect.rows(lines)]
        body = [row for row in rows if len(row) >= len(self.names)]
        self._width = max([len(self.names), *map(len, body)])
        self._starts_full = bool(rows) and len(rows[0]) == self._width and any(rows[0])
        self.decimal, self._fractions = _fractions(self.names, body, options.decimal or ".,")
        self.quotes_texts = self._dialect.quotes_texts(lines, b"".join(above[-1:]).decode())

    def _end_of_table(self, n_bytes: int, options: ReadOptions) -> int:
        """Where the totals and notes start, judging by the file's last `n_bytes`."""
        size = self._stop
        with self._path.open("rb") as file:
            if file.seek(max(self._start, size - n_bytes)) > self._start:
                file.readline()
            lines = file.readlines()[-TAIL_ROWS:]
        # Start outside quotes.
        quotes = list(accumulate(map(self._dialect.count_quotes, reversed(lines))))
        while quotes and quotes.pop() % 2:
            del lines[0]
        tail = list(self._dialect.rows(line.decode() for line in lines))
        starts = [size - sum(map(len, lines[last:])) for last in [0, *(last for last, _ in tail)]]

        def above(row: int) -> Iterator[pl.DataFrame]:
            self._stop = starts[row]
            return (chunk.cells for chunk in self.chunks({}, self.names))

        def place(row: int) -> str:
            n_above = byte_scans.count(self._path, "\n", stop=starts[row])
            return f"line {n_above + 1:,}"

        rows = [row for _, row in tail]
        return starts[find_footer(rows, len(self.names), options.levels, above, place)]

    def chunks(
        self, as_text: Mapping[str, bool], stream: Collection[str] | None = None
    ) -> Iterator[Chunk]:
        fractions = {name for name in self._fractions if not as_text.get(name)}
        is_plain = not self._dialect.padding and self._stop == self._path.stat().st_size
        if stream is None and is_plain and self._starts_full:
            yield self._chunk(self._path, self._skipped, fractions, last=True)
            return
        lines = self._skipped
        # Once a piece has needed a full reading, the others are likely to.
        skimming = stream is not None and len(stream) < len(self.names) == self._width
        for data, last in self._pieces(whole=stream is None):
            n_lines, chunk = byte_scans.count(data, "\n"), None
            if skimming and not last:
                chunk = self._skimmed(data, lines, n_lines, fractions, stream or ())
                skimming = chunk is not None
            yield chunk or self._chunk(data, lines, fractions, last)
            lines += n_lines

    def _pieces(self, whole: bool) -> Iterator[tuple[bytes, bool]]:
        """Runs of whole rows, and whether each is the last."""
        with self._path.open("rb") as file:
            start, size, last = self._start, self._stop, False
            while not last:
                file.seek(size if whole else min(size, start + CHUNK_BYTES))
                stop = min(size, file.tell() + len(file.readline()))
                file.seek(start)
                parts = [file.read(stop - start)]
                quotes = self._dialect.count_quotes(parts[0])
                while quotes % 2 and file.tell() < size:  # A quoted cell goes on over the line.
                    parts.append(file.readline())
                    quotes += self._dialect.count_quotes(parts[-1])
                data, start, last = b"".join(parts), file.tell(), file.tell() >= size
                yield self._dialect.unpadded(data), last

    def _chunk(
        self, data: Path | bytes, lines: int, fractions: Collection[str], last: bool
    ) -> Chunk:
        """`data` is the whole file, or the piece of it that follows `lines` lines."""

        @cache
        def contents() -> bytes:
            if isinstance(data, bytes):
                return data
            with data.open("rb", buffering=0) as file:
                file.seek(self._start)
                return file.read()

        try:
            cells = self._parse(data, lines, fractions)
        except pl.exceptions.PolarsError as error:
            if fractions:  # A later cell is no float, so read every column as text.
                return self._chunk(data, lines, (), last)
            name_fault(self, self._dialect, contents(), lines)
            cause = str(error).splitlines()[0][:100]
            raise GlasstreeError(f"It is not valid CSV ({cause}). Check its quotes.") from None
        # With decimal_comma polars still accepts a point, but here 1.234 would mean 1234.
        if fractions and self.decimal == "," and self._outside_texts(".", cells, data):
            return self._chunk(data, lines, (), last)
        table, beyond = cells[:, : len(self.names)], cells[:, len(self.names) :]
        table.columns = self.names
        # polars fills up a short row with nulls, so only the separators tell of one.
        if any((column.str.strip_chars() != "").any() for column in beyond) or (
            table[:, -1].has_nulls()
            and self._outside_texts(self._dialect.separator, cells, data)
            != cells.height * (cells.width - 1)
        ):
            name_fault(self, self._dialect, contents(), lines, quotes=False)

        offsets = cache(lambda: lines_before(cells))

        def with_cells(rows: pl.Series) -> pl.Series:
            """A blank line is no row, unless that is how the only column's gaps are written."""
            if len(self.names) == 1:
                return rows
            written, mark = contents().split(b"\n"), self._dialect.separator.encode()
            return rows.filter([mark in written[line] for line in offsets()[rows.to_numpy()]])

        def rows(table: pl.DataFrame) -> Chunk:
            to_keep = with_cells if self._keep_empty else None
            return rows_of_data(
                table, lambda at: f"line {lines + 1 + offsets()[at]:,}", last, to_keep
            )

        chunk = rows(table)
        if not (found := self._possible_blanks(table)):
            return chunk
        # polars does not tell NA from "NA", so in a second reading the latter gets a space.
        seen, quote = chunk, str(self._dialect.quote).encode()
        quoted = {quote + blank.encode() for _, blank in found}
        if any(byte_scans.holds(data, start) for start in quoted):
            marked = contents()
            for start in quoted:
                marked = marked.replace(start + quote, start + b" " + quote)
            seen = rows(self._parse(marked, 0, fractions))
        columns = chunk.cells.get_columns()
        for at, blank in found:
            columns[at] = only_where(columns[at], seen.cells[:, at] != blank)
        return replace(chunk, cells=pl.DataFrame(columns), written=chunk.cells)

    def _outside_texts(self, character: str, cells: pl.DataFrame, data: Path | bytes) -> int:
        """How often it occurs in `data`, other than in the cells that were read as text."""
        inside = cells.select(pl.col(pl.String).str.count_matches(character, literal=True).sum())
        in_all = byte_scans.count(data, character, self._start if isinstance(data, Path) else 0)
        return in_all - sum(int(column[0]) for column in inside)

    def _possible_blanks(self, table: pl.DataFrame) -> list[tuple[int, str]]:
        """Each column's position with each marker in it, if the file puts every text in quotes."""
        texts = [at for at, dtype in enumerate(table.dtypes) if dtype == pl.String]
        if not (pairs := list(product(texts, self._blanks)) * self.quotes_texts):
            return []
        tests = ((pl.nth(at) == blank).any().alias(f"{at} {blank}") for at, blank in pairs)
        return list(compress(pairs, table.select(tests).row(0)))

    def _skimmed(
        self,
        data: bytes,
        lines: int,
        n_lines: int,
        fractions: Collection[str],
        names: Collection[str],
    ) -> Chunk | None:
        """Only the columns `names`, provided that each line is plainly one full row."""
        # polars does not count the cells that it skips. But no row is short if each has its last
        # cell, and then none is long if the separators add up.
        places = [i for i, name in enumerate(self.names) if name in names or i == self._width - 1]
        try:
            cells = self._parse(data, lines, fractions if self.decimal == "." else (), places)
        except pl.exceptions.PolarsError:
            return None
        if (
            cells.height != n_lines
            or cells[:, -1].has_nulls()
            or byte_scans.count(data, self._dialect.separator) != n_lines * (self._width - 1)
            or len(empty_rows(cells))
            or self._possible_blanks(cells)
        ):
            return None
        cells.columns = [self.names[place] for place in places]
        return Chunk(cells, lambda row: f"line {lines + 1 + row:,}", is_last=False)

    def _parse(
        self,
        data: Path | bytes,
        lines: int,
        fractions: Collection[str],
        places: list[int] | None = None,
    ) -> pl.DataFrame:
        types = [pl.Float64 if name in fractions else pl.String for name in self.names]
        types += [pl.String] * (self._width - len(types))
        # polars takes the width from the first line, so a piece gets a full one in front.
        # `_skimmed` accepts only full lines, and is spared the copy.
        is_padded = False
        if isinstance(data, bytes) and places is None:
            first = f"{self._dialect.separator.join('0' * self._width)}\n".encode()
            data, is_padded = first + data, True
        cells = pl.read_csv(
            data,
            columns=places,
            has_header=False,
            separator=self._dialect.separator,
            quote_char=self._dialect.quote,
            skip_lines=0 if isinstance(data, bytes) else lines,
            schema={str(index): dtype for index, dtype in enumerate(types)},
            decimal_comma=self.decimal == "," and bool(fractions),
            raise_if_empty=False,
            glob=False,
        )
        return cells.slice(int(is_padded))


def _head(rows: Iterator[tuple[int, list[str]]], n_more: int) -> Iterator[tuple[int, list[str]]]:
    """The first rows, of which a wide table needs fewer."""
    n_cells = 0
    for count, (line, row) in enumerate(islice(rows, HEAD_ROWS + n_more)):
        if count > 10 + n_more and n_cells > _HEAD_CELLS:
            return
        n_cells += len(row)
        yield line, row


def _fractions(names: list[str], rows: list[list[str]], marks: str) -> tuple[str, set[str]]:
    """A decimal mark, and the columns that polars can parse as floats with it."""
    for mark in marks:
        columns = zip(names, *rows, strict=False)
        if found := {
            name
            for name, *cells in columns
            if are_plain_fractions(cells, mark) and not may_be_codes(cells)
        }:
            break
    return mark, found
