"""Writes a command's results as CSV or Parquet."""

import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from glasstree.atomic import replacing
from glasstree.cli.outputs import STANDARD
from glasstree.errors import GlasstreeError

_FORMULA = r"^(\s*[=+\-@]|[\t\r])"
# A signed number, or signs alone as in the classes + and -, can do nothing in a spreadsheet.
_HARMLESS = r"^([+-]+|[+-](\d[\d.,]*|[.,]\d+)([eE][+-]?\d+)?%?)$"
# What a terminal would obey, in place of showing it.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def check_kept(kept: pl.DataFrame, results: pl.DataFrame) -> None:
    for name in kept.columns:
        if name in results.columns:
            raise GlasstreeError(f"Cannot keep column {name!r}: the output has its own. Rename it.")


def write_table(frames: Iterable[pl.DataFrame], path: Path | None) -> None:
    """Parquet if the file's name asks for it, and otherwise CSV."""
    if path and path.suffix.lower() == ".parquet":
        _write_parquet(frames, path)
    else:
        _write_csv(frames, path)


def _write_csv(frames: Iterable[pl.DataFrame], path: Path | None) -> None:
    """Stream frames of the same columns to a file, or to standard output, as UTF-8."""
    sys.stdout.flush()
    separator = "\t" if path and path.suffix.lower() == ".tsv" else ","
    with replacing(path) if path and path != STANDARD else nullcontext(sys.stdout.buffer) as file:
        for place, frame in enumerate(frames):
            text = _inert(frame).write_csv(include_header=place == 0, separator=separator)
            if file.isatty():
                text = _CONTROL.sub(lambda found: repr(found[0])[1:-1], text)
            file.write(text.encode())


def _write_parquet(frames: Iterable[pl.DataFrame], path: Path) -> None:
    """polars cannot append to Parquet, so the frames wait on disk and not in memory."""
    with TemporaryDirectory() as scratch, replacing(path) as file:
        parts: list[Path] = []
        for frame in frames:
            parts.append(Path(scratch, str(len(parts))))
            with _as_system_error():
                frame.write_parquet(parts[-1], compression="lz4", statistics=False)
        with _as_system_error():
            pl.scan_parquet(parts, glob=False).sink_parquet(file)


@contextmanager
def _as_system_error() -> Iterator[None]:
    """polars has errors of its own for a full disk."""
    try:
        yield
    except pl.exceptions.PolarsError as error:
        raise OSError(str(error).splitlines()[0].rpartition("error: ")[2]) from None


def _inert(frame: pl.DataFrame) -> pl.DataFrame:
    """An apostrophe before each name or text that a spreadsheet would run as a formula."""
    columns = [_as_text(column) if column.dtype == pl.String else column for column in frame]
    names = _as_text(pl.Series(frame.columns, dtype=pl.String))
    return pl.DataFrame([column.alias(name) for column, name in zip(columns, names, strict=True)])


def _as_text(texts: pl.Series) -> pl.Series:
    risky = texts.str.contains(_FORMULA)
    if not risky.any():
        return texts
    return ("'" + texts).zip_with(risky & ~texts.str.contains(_HARMLESS), texts)
