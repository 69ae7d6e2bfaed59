"""SAS, SPSS and Stata files, read by pyreadstat with their value labels and missing values."""

import re
from collections.abc import Collection, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from glasstree.data.columns import as_text
from glasstree.data.inputs import check_width
from glasstree.errors import GlasstreeError, require_extra
from glasstree.files.formats.source import CHUNK_CELLS, Chunk, Source
from glasstree.files.options import ReadOptions

# How each format starts, by the name of pyreadstat's reader.
_SIGNATURES = {
    "sas7bdat": rb"\0{12}\xc2\xea\x81\x60",
    "xport": rb"HEADER RECORD\*{7}LIB",
    "sav": rb"\$FL[23]",
    "dta": rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01\0",
}
# A range of missing values with more whole numbers than this is not listed in a model.
_MOST_CODES = 20


def statistics_package(start: bytes) -> str | None:
    return next((name for name, mark in _SIGNATURES.items() if re.match(mark, start)), None)


class StatisticsFile(Source):
    def __init__(
        self, path: Path, package: str, given: Path, options: ReadOptions, notes: list[str]
    ) -> None:
        require_extra("stats", "pyreadstat")
        import pyreadstat

        super().__init__(notes)
        self._faults = pyreadstat.ReadstatError, pyreadstat.PyreadstatError
        self._reader = partial(
            getattr(pyreadstat, f"read_{package}"),
            str(path),
            encoding=options.encoding,
            output_format="polars",
        )
        declared = {"user_missing": True} if package == "sav" else {}
        about = self._read(metadataonly=True, **declared)[1]
        self.names = about.column_names
        check_width(len(self.names))
        self.missing = {name: _codes(ranges) for name, ranges in about.missing_ranges.items()}
        self._labels = about.variable_value_labels
        self._ordinal = {n for n, scale in about.variable_measure.items() if scale == "ordinal"}
        # SAS keeps its labels in a catalog, which by custom is named formats.
        catalogs = given.with_suffix(".sas7bcat"), given.parent / "formats.sas7bcat"
        if package == "sas7bdat" and (catalog := next(filter(Path.is_file, catalogs), None)):
            sets = pyreadstat.read_sas7bcat(str(catalog), output_format="polars")[1].value_labels
            self._labels = {
                n: sets[own] for n, own in about.variable_to_label.items() if own in sets
            }

    def chunks(
        self, as_text: Mapping[str, bool], stream: Collection[str] | None = None
    ) -> Iterator[Chunk]:
        if stream is None:
            yield self._chunk(self._read()[0], 0, as_text, True)
            return
        used = [name for name in self.names if name in stream] or self.names[:1]
        step, start, is_last = max(CHUNK_CELLS // max(len(used), 4), 1), 0, False
        while not is_last:
            # One row more shows whether this chunk is the last.
            cells = self._read(usecols=used, row_offset=start, row_limit=step + 1)[0]
            is_last = cells.height <= step
            yield self._chunk(cells.head(step), start, as_text, is_last)
            start += step

    def _read(self, **options: Any) -> Any:
        try:
            return self._reader(**options)
        except (*self._faults, UnicodeError) as error:
            raise GlasstreeError(
                f"It cannot be read ({error}). If its text is at fault, pass --encoding."
            ) from None

    def _chunk(
        self, cells: pl.DataFrame, start: int, as_text: Mapping[str, bool], last: bool
    ) -> Chunk:
        columns = {own.name: self._column(own, as_text.get(own.name)) for own in cells}
        return Chunk(pl.DataFrame(columns), lambda row: f"row {start + row + 1:,}", is_last=last)

    def _column(self, values: pl.Series, is_text: bool | None) -> pl.Series:
        """The value labels if text is wanted or, with no type asked for, if all have one."""
        if values.dtype == pl.String:  # These formats write a blank text as an empty one.
            values = values.replace("", None)
        elif values.dtype == pl.Null:
            return values.cast(pl.Float64)
        labels = self._labels.get(values.name, {})
        present = values.drop_nulls().unique().to_list() if labels else []
        if not labels or is_text is False:
            return values
        if not is_text and not all(value in labels for value in present):
            return values
        texts = [labels.get(value, as_text(value)) for value in present]
        labelled = values.replace_strict(present, texts, default=None, return_dtype=pl.String)
        if is_text or values.name not in self._ordinal:
            return labelled if is_text else labelled.cast(pl.Categorical)
        blanks = self.missing.get(values.name, ())
        levels = (labels[value] for value in sorted(labels) if as_text(value) not in blanks)
        return labelled.cast(pl.Enum(list(dict.fromkeys(levels))))


def _codes(ranges: list[dict[str, Any]]) -> list[str]:
    codes = []
    for low, high in ((own["lo"], own["hi"]) for own in ranges):
        if low == high:
            codes.append(as_text(low))
        elif high - low < _MOST_CODES:
            codes += [str(code) for code in range(int(low), int(high) + 1) if low <= code <= high]
    return codes
