"""From a CSV file to a table that is ready to fit, and how that time grows with the file."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl

from benchmarks.harness import THREADS, Race, made_up
from glasstree import read_table
from glasstree.data.frames import describe
from glasstree.kernels.threads import Threads


def ready_to_fit(path):
    with Threads(THREADS) as threads:
        return describe(read_table(path), threads=threads)


def encoded_by_pandas(path):
    frame = pd.read_csv(path)
    return frame.astype(dict.fromkeys(frame.select_dtypes(exclude="number"), "category"))


def saved(folder, n_rows, n_columns=28):
    X, y = made_up(n_rows, n_columns)
    path = folder / f"{n_rows}x{n_columns}.csv"
    pl.DataFrame(X).with_columns(target=y).write_csv(path)
    return path


def as_people_save(folder):
    """Ten columns of amounts, a tenth of them missing, with what pandas must be told of each."""
    X = made_up(1_000_000)[0][:, :10]
    frame = pl.DataFrame(np.where(np.abs(X) < 0.126, np.nan, (100 * X).round(2))).fill_nan(None)
    for way, written, told in (
        ("empty cells", {}, {}),
        ("NA", {"null_value": "NA"}, {}),
        ("decimal commas", {"separator": ";", "decimal_comma": True}, {"sep": ";", "decimal": ","}),
    ):
        frame.write_csv(path := folder / f"{way}.csv", **written)
        yield way, path, told


def races(data: Path) -> Iterator[Race]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        million, mixed = saved(folder, 1_000_000), folder / "adult.csv"
        adult = pl.read_parquet(next(data.glob("*/adult.parquet")))
        adult[np.arange(1_000_000) % len(adult)].write_csv(mixed)
        ours, peer = partial(ready_to_fit, million), partial(pd.read_csv, million)
        yield Race("files: CSV, 1M", ours, "pandas.read_csv", peer, 2)
        ours, peer = partial(ready_to_fit, mixed), partial(encoded_by_pandas, mixed)
        yield Race("files: CSV, adult as 1M rows", ours, "pandas, text as categories", peer, 1)
        for way, path, told in as_people_save(folder):
            ours, peer = partial(ready_to_fit, path), partial(pd.read_csv, path, **told)
            yield Race(f"files: CSV with {way}, 1M × 10", ours, "pandas.read_csv", peer, 1)
        for growth, large, small in (
            ("rows", million, saved(folder, 100_000)),
            ("columns", saved(folder, 2_000, 2_000), saved(folder, 2_000, 200)),
        ):
            ours, tenth = partial(ready_to_fit, large), partial(ready_to_fit, small)
            yield Race(f"files: ten times the {growth}", ours, "ours on a tenth", tenth, 1 / 12)
