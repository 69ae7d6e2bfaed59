"""Gives a column of dates and times the zone that its cells or the user state."""

import datetime as dt
import re
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

import polars as pl

from glasstree.errors import GlasstreeError
from glasstree.files.formats.source import Place
from glasstree.files.infer.dates import zones_of
from glasstree.files.infer.text import only_where


def with_written_zone(
    values: pl.Series, cells: pl.Series, told: str | None, place: Place
) -> pl.Series:
    """`values` are in UTC where their cell has an offset. The other cells are in zone `told`."""
    if not cells.str.len_bytes().gt(len("2024-01-31")).any():
        return values
    offsets = zones_of(cells)
    if not offsets.count():
        return values
    local = offsets.filter(offsets.str.contains("[1-9]"))
    zone = told or (zone_with(local[0]) if len(local) else "UTC")
    bare = offsets.is_null() & values.is_not_null()
    if len(local) and not told and bare.any():
        row = bare.arg_true()[0]
        raise GlasstreeError(
            f"Column {cells.name!r} has times with a zone, but {place(row)} has {cells[row]!r}. "
            "Pass --time-zone with the zone of such times."
        )
    stated = values.dt.replace_time_zone("UTC").dt.convert_time_zone(zone)
    return in_zone(only_where(values, bare), zone).fill_null(stated) if bare.any() else stated


def in_zone(clock_times: pl.Series, zone: str) -> pl.Series:
    values = clock_times.dt.replace_time_zone(zone, ambiguous="earliest", non_existent="null")
    if len(skipped := clock_times.filter(values.is_null()).drop_nulls()):
        raise GlasstreeError(
            f"Column {values.name!r} has {skipped[0]}, which clocks in {zone} skipped. "
            "Check --time-zone."
        )
    return values


@cache
def zone_with(offset: str) -> str:
    """A named zone with an offset such as +05:30, since polars takes no other."""
    digits = re.sub(r"\D", "", offset).ljust(4, "0")
    hours, minutes, sign = int(digits[:2]), int(digits[2:]), -1 if "-" in offset else 1
    if not minutes and -12 <= sign * hours <= 14:
        return f"Etc/GMT{-sign * hours:+}" if hours else "UTC"
    ahead = sign * dt.timedelta(hours=hours, minutes=minutes)
    seasons = dt.datetime(2020, 1, 1), dt.datetime(2020, 7, 1)
    fits = {
        name: sum(ZoneInfo(name).utcoffset(day) == ahead for day in seasons)
        for name in sorted(available_timezones())
    }
    best = max(fits, key=fits.__getitem__)
    return best if fits[best] else "UTC"
