"""What separates and quotes the cells of a CSV file. CleverCSV chooses where there is doubt."""

import csv
import io
import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

from glasstree.errors import GlasstreeError
from glasstree.files.formats import byte_scans
from glasstree.files.infer.header import HEAD_ROWS, is_word
from glasstree.files.names import folded
from glasstree.files.options import ReadOptions

_SAMPLE_CHARACTERS = 1 << 15


@dataclass(frozen=True)
class Dialect:
    separator: str
    quote: str | None
    padding: re.Pattern[bytes] | None
    """Matches a quoted cell with the spaces around it, if the file has such."""

    def rows(self, text: Iterable[str]) -> Iterator[tuple[int, list[str]]]:
        """Each row with the number of its last line: slow, but it can tell where a fault is."""
        csv.field_size_limit(2**31 - 1)
        reader = csv.reader(
            text,
            delimiter=self.separator,
            quotechar=self.quote,
            quoting=csv.QUOTE_MINIMAL if self.quote else csv.QUOTE_NONE,
            skipinitialspace=bool(self.padding),
        )
        return ((reader.line_num, row) for row in reader)

    def quotes_texts(self, lines: list[str], header: str) -> bool:
        """Whether every text is in quotes, as R writes them, so that a bare NA is none."""
        if not (self.quote and self.quote in header + "".join(lines)):
            return False
        bare = re.sub(f"{self.quote}[^{self.quote}]*{self.quote}", "", "".join(lines))
        return not any(
            map(
                is_word,
                set(map(str.strip, bare.replace("\n", self.separator).split(self.separator))),
            )
        )

    def count_quotes(self, data: bytes) -> int:
        return (
            byte_scans.count(data, self.quote) if self.quote and self.quote.encode() in data else 0
        )

    def unpadded(self, data: bytes) -> bytes:
        """polars takes a quote that follows a space for text, so those spaces have to go."""
        return self.padding.sub(rb"\1", data) if self.padding else data


def find_dialect(lines: Iterable[str], options: ReadOptions, expected: Collection[str]) -> Dialect:
    sample = _sample(lines)
    separator = options.separator or _kept_separator(sample, options, expected)
    if sample.count("\0") > len(sample) / 10:
        raise GlasstreeError("It is not a table in text. If it is UTF-16, pass --encoding.")
    separator, quote = _sniff(sample, separator)
    edge = f"(?:^|(?<={re.escape(separator)}))"
    if quote in sample and not re.search(f"{edge} *{quote}", sample, re.MULTILINE):
        return Dialect(separator, None, None)  # The quotes stand inside cells, as in 12".
    if separator != " " and re.search(f"{edge} +{quote}", sample, re.MULTILINE):
        cell = f"{edge} *((?:{quote}[^{quote}]*{quote})+) *"
        return Dialect(separator, quote, re.compile(cell.encode(), re.MULTILINE))
    return Dialect(separator, quote, None)


def _kept_separator(sample: str, options: ReadOptions, expected: Collection[str]) -> str | None:
    """The training file's separator, if it splits the header or, with none, every line."""
    if not (separator := options.kept.separator):
        return None
    lines = sample.strip().splitlines()
    if options.kept.header is False:
        return separator if all(separator in line for line in lines[options.kept.skip :]) else None
    wanted = set(map(folded, expected))
    for line in lines:
        cells = [folded(cell.strip(' "')) for cell in line.split(separator)]
        if 2 * len(wanted.intersection(cells)) > min(len(cells), len(wanted)):
            return separator
    return None


def _sniff(sample: str, separator: str | None) -> tuple[str, str]:
    """The separator and the quote."""
    offered = [separator] if separator else [mark for mark in ",;\t|" if mark in sample] or [","]
    # CleverCSV takes a fifth of a second to import and run, which a clear case can do without.
    if not re.search(f"(?:^|[{re.escape(''.join(offered))}]) *'", sample, re.MULTILINE):
        lines = [line for line in sample.splitlines() if line.strip()]
        everywhere = [own for own in offered if all(own in line for line in lines)]
        if len(offered) == 1 or (len(everywhere) == 1 and _is_even(sample, everywhere[0])):
            return (everywhere or offered)[0], '"'
    from clevercsv import Detector

    dialect = Detector().detect(sample.replace("\0", ""), delimiters=offered)
    if not dialect and len(offered) > 1:
        raise GlasstreeError("Cannot tell what separates its columns. Pass --separator.")
    quote = "'" if dialect and dialect.quotechar == "'" else '"'
    return separator or (dialect and dialect.delimiter) or ",", quote


def _is_even(sample: str, separator: str) -> bool:
    """Whether it cuts every row into the same number of cells, and more than one."""
    rows = Dialect(separator, '"', None).rows(io.StringIO(sample))
    widths = {len(row) for _, row in rows if row}
    return len(widths) == 1 and widths != {1}


def _sample(file: Iterable[str]) -> str:
    """The first lines, ending outside quotes."""
    lines, size, quotes = [], 0, 0
    for line in islice(file, 2 * HEAD_ROWS):
        lines.append(line)
        size, quotes = size + len(line), quotes + line.count('"')
        if quotes % 2 == 0 and (
            len(lines) >= HEAD_ROWS or (size > _SAMPLE_CHARACTERS and len(lines) > 3)
        ):
            break
    return "".join(lines)
