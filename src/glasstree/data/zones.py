"""Checks that a column does not mix times with a zone and times without one."""

from collections.abc import Iterable

from glasstree.data.columns import Coded, Numbers
from glasstree.data.schema import Column, Kind
from glasstree.data.values import zone_of
from glasstree.errors import GlasstreeError, option, warn

_UTC = {"UTC", "Etc/UTC", "GMT", "Etc/GMT", "+00:00", "tzutc()"}


def zone_of_column(name: str, raw: Numbers | Coded) -> str:
    return raw.zone if isinstance(raw, Numbers) else common_zone(name, map(zone_of, raw.distinct))


def common_zone(name: str, zones: Iterable[str | None]) -> str:
    """One zone to stand for those of a column's parts. Among UTC times, no zone means UTC."""
    known = {zone for zone in zones if zone is not None}
    local = sorted(known - _UTC - {""})
    if local and "" in known:
        raise GlasstreeError(
            f"Column {name!r} has times in the zone {local[0]} and times with no zone. "
            + option("Give them all a zone.", "Pass --time-zone with the zone of the latter.")
        )
    return local[0] if local else "UTC" * any(known)


def check_zone(column: Column, zone: str) -> None:
    """Refuse values in `zone` that cannot be compared with the column's training values."""
    trained = column.zone
    if trained is None or bool(trained) == bool(zone) or trained in _UTC:
        return
    if trained:
        raise GlasstreeError(
            f"Column {column.name!r} had times in the zone {trained} in training, but these have "
            "no zone. " + option("Give them theirs.", "Pass --time-zone with theirs.")
        )
    problem = (
        f"Column {column.name!r} had times with no zone in training, but these are in {zone}. "
    )
    cure = option(
        "convert them to the zone of the training times, and drop the zone.",
        "pass --time-zone with the zone of the training times.",
    )
    if zone not in _UTC:
        raise GlasstreeError(f"{problem}To compare them, {cure}")
    if column.kind is Kind.DATETIME:
        warn(f"{problem}If the training times were not in UTC too, {cure}")
