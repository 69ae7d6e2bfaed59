"""Searches and counts in a large file's bytes, which NumPy does much faster than `bytes`."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import numpy as np
import polars as pl

from glasstree.kernels.arrays import Array
from glasstree.kernels.threads import Threads, spans

Result = TypeVar("Result")

_IN_CACHE = 1 << 18
# Mapping a file a window at a time keeps it from counting as this process's memory.
_WINDOW = 1 << 24


def count(data: Path | bytes, character: str, start: int = 0, stop: int | None = None) -> int:
    def in_block(values: Array, _: int) -> int:
        return int(np.count_nonzero(values == ord(character)))

    return sum(_by_blocks(in_block, data, start, stop))


def holds(data: Path | bytes, text: bytes) -> bool:
    """Whether `text` occurs. It is quickest if the last byte of `text` is a rare one."""

    def in_block(values: Array, _: int) -> bool:
        starts = np.flatnonzero(values[len(text) - 1 :] == text[-1])
        for at, byte in enumerate(text[:-1]):
            starts = starts[values[starts + at] == byte]
        return bool(len(starts))

    return any(_by_blocks(in_block, data, overlap=len(text) - 1))


def first_beyond_ascii(path: Path) -> int | None:
    """The position of the first byte that is not ASCII."""

    def in_block(values: Array, offset: int) -> int | None:
        return offset + int((values > 127).argmax()) if values.max() > 127 else None

    return next((found for found in _by_blocks(in_block, path) if found is not None), None)


def _by_blocks(
    function: Callable[[Array, int], Result],
    data: Path | bytes,
    start: int = 0,
    stop: int | None = None,
    overlap: int = 0,
) -> list[Result]:
    """`function` of each block of bytes and its position. Blocks may `overlap` the next."""
    if stop is None:
        stop = len(data) if isinstance(data, bytes) else data.stat().st_size

    def of_window(window: slice) -> list[Result]:
        first = start + window.start
        size = min(stop, start + window.stop + overlap) - first
        if isinstance(data, bytes):
            values: Array = np.frombuffer(data, np.uint8, size, first)
        else:
            values = np.asarray(np.memmap(data, mode="r", offset=first, shape=size))
        blocks = spans(window.stop - window.start, _IN_CACHE)
        return [function(values[b.start : b.stop + overlap], first + b.start) for b in blocks]

    with Threads(pl.thread_pool_size()) as threads:
        windows = threads.map(of_window, spans(stop - start, _WINDOW), stop - start)
    return [result for window in windows for result in window]
