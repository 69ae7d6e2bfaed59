"""Opens a file of any format, and adds the file's name to errors."""

import csv
import gzip
import re
import shutil
import sys
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from io import BufferedIOBase
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO

import polars as pl

from glasstree.errors import GlasstreeError, MissingExtraError
from glasstree.files.formats.decoding import as_utf8
from glasstree.files.formats.delimited import Delimited
from glasstree.files.formats.padded import with_tabs
from glasstree.files.formats.source import Source
from glasstree.files.formats.statistical import StatisticsFile, statistics_package
from glasstree.files.options import FilePath, ReadOptions

_GZIP, _PARQUET, _WORKBOOKS = b"\x1f\x8b", b"PAR1", (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_ARFF = re.compile(rb"(?:\xef\xbb\xbf)?(?:\s++|%[^\n]*+)*+@relation\s", re.IGNORECASE)
_ATTRIBUTE = re.compile(rb"^\s*@(attribute|data)\b", re.IGNORECASE | re.MULTILINE)


@contextmanager
def open_source(
    path: FilePath, options: ReadOptions, expected: Collection[str]
) -> Iterator[Source]:
    """`expected` are names that help to find the header and the sheet."""
    with _unpacked(path) as (plain, scratch):
        source = _by_format(plain, Path(path), options, expected, scratch)
        for name in source.names:
            if name.startswith("^") and name.endswith("$"):
                raise GlasstreeError(f"polars takes the name {name!r} for a pattern. Rename it.")
        yield source


@contextmanager
def open_text(path: FilePath, encoding: str | None = None) -> Iterator[str]:
    """All the text of a file that is no table."""
    with _unpacked(path) as (plain, scratch):
        decoded, _ = as_utf8(plain, ReadOptions(encoding=encoding), scratch, [])
        yield decoded.read_text("utf-8-sig")


@contextmanager
def _unpacked(path: FilePath) -> Iterator[tuple[Path, Path]]:
    """A plain file with the contents of `path`, and a scratch folder. "-" is standard input."""
    try:
        with TemporaryDirectory(prefix="glasstree-") as scratch:
            yield _plain_file(path, Path(scratch)), Path(scratch)
        return
    except MissingExtraError:
        raise
    except GlasstreeError as error:
        problem = str(error)
    except UnicodeError as error:
        encoding = getattr(error, "encoding", "valid")
        problem = f"It is not all {encoding} text. Pass --encoding, or save it as UTF-8."
    except (EOFError, zlib.error, gzip.BadGzipFile, csv.Error, pl.exceptions.PolarsError) as error:
        problem = f"It is damaged or cut short ({str(error).splitlines()[0][:200]})."
    except OSError as error:
        problem = f"{error.strerror or error}."
    raise GlasstreeError(f"{'Standard input' if str(path) == '-' else path}: {problem}") from None


def _plain_file(given: FilePath, scratch: Path) -> Path:
    path = Path(given).expanduser()
    if str(given) == "-":
        path = _spooled(sys.stdin.buffer, scratch / "input")
    elif not path.is_file():
        with path.open("rb") as pipe:
            path = _spooled(pipe, scratch / "input")
    if _start(path).startswith(_GZIP):
        with gzip.open(path) as packed:
            path = _spooled(packed, scratch / "unpacked")
    return path


def _by_format(
    path: Path, given: Path, options: ReadOptions, expected: Collection[str], scratch: Path
) -> Source:
    """The format goes by the first bytes, since pipes have no suffix and suffixes mislead."""
    notes: list[str] = []
    if _start(path).startswith(_PARQUET):
        from glasstree.files.formats.parquet import Parquet

        return Parquet(path, notes, options.rows)
    if _start(path).startswith(_WORKBOOKS):
        from glasstree.files.formats.excel import Worksheet

        return Worksheet(path, options, expected, notes)
    if package := statistics_package(_start(path)):
        return StatisticsFile(path, package, given, options, notes)
    path, encoding = as_utf8(path, options, scratch, notes)
    source: Source
    if _ARFF.match(_start(path)) or (
        given.suffix.lower() == ".arff" and _ATTRIBUTE.search(_start(path))
    ):
        from glasstree.files.formats.arff import Arff

        source = Arff(path, notes)
    elif tabbed := with_tabs(path, options, expected, scratch):
        source = Delimited(tabbed, replace(options, separator="\t"), expected, notes)
        source.separator = " "
    else:
        source = Delimited(path, options, expected, notes)
    source.encoding = None if encoding == "utf-8" else encoding
    return source


def _start(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(1 << 18)


def _spooled(stream: BinaryIO | BufferedIOBase, path: Path) -> Path:
    with path.open("wb") as file:
        shutil.copyfileobj(stream, file)
    return path
