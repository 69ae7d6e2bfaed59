"""A criterion and its limits, applied to histograms or straight to rows."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from glasstree.binning.bins import Bins
from glasstree.kernels import criteria, scan
from glasstree.kernels.arrays import Array, Floats, Ints, x_log_x
from glasstree.kernels.column import SCRATCH
from glasstree.kernels.cuts import ABSENT, CUT, LEFT, joined_cuts
from glasstree.kernels.threads import Threads
from glasstree.model.splits import Branch
from glasstree.shards.seam import Shard, Shards, local_threads

# With more, LISTBB's floor binds categories too, or it would peel off rare ones a row at a time.
_FEW_CATEGORIES = 100


@dataclass
class Found:
    """Cuts (`kernels.cuts`) with their sums. A gain of minus infinity means that there is none."""

    cuts: Array
    sums: Floats

    def __len__(self) -> int:
        return len(self.cuts)

    def __getitem__(self, index: object) -> "Found":
        return Found(self.cuts[index], self.sums[index])  # type: ignore[call-overload]

    def put(self, places: Ints, found: "Found") -> None:
        self.cuts.put(places, found.cuts)
        self.sums[places] = found.sums

    def take(self, places: Ints) -> "Found":
        """Copies of the cuts at these flat places. It is far quicker than indexing records."""
        return Found(
            self.cuts.take(places), self.sums.reshape(-1, *self.sums.shape[-2:]).take(places, 0)
        )

    def true_sums(self) -> Floats:
        takes_missing = (self.cuts["missing"] == Branch.TRUE.value)[..., None]
        return np.asarray(self.sums[..., LEFT, :] + self.sums[..., ABSENT, :] * takes_missing)

    @classmethod
    def joined(cls, first: "Found", second: "Found") -> "Found":
        if not (len(first) and len(second)):
            return first if len(first) else second
        return cls(
            joined_cuts([first.cuts, second.cuts]), np.concatenate([first.sums, second.sums])
        )

    @classmethod
    def nothing(cls, shape: tuple[int, ...], channels: int) -> "Found":
        cuts = np.zeros(shape, CUT)
        cuts["rank"] = cuts["gain"] = -np.inf
        return cls(cuts, np.zeros((*shape, 3, channels)))


@dataclass(frozen=True)
class Scanner:
    rule: Array
    """One `kernels.scan.RULE`."""
    columns: Array
    offsets: Ints
    rows_per_weight: Floats
    """How many rows a unit in each of the leading channels stands for."""
    logs: Floats | None
    """n·log(n) for small n, if entropy needs it. None for the default learner."""
    threads: Threads

    @classmethod
    def of(
        cls, shards: Shards[Shard], bins: Bins, rows_per_weight: Floats, **settings: float
    ) -> "Scanner":
        rule, columns = np.zeros(1, scan.RULE), np.zeros(len(bins.columns), scan.COLUMN)
        for name, value in settings.items():
            rule[name] = value
        columns["categorical"] = bins.categorical
        columns["floored"] = bins.sizes - 2 > np.where(bins.categorical, _FEW_CATEGORIES, 2)
        columns["zero"] = bins.zeros
        criterion = settings["criterion"]
        logs = x_log_x(np.arange(4096.0)) if criterion == criteria.ENTROPY else np.empty(0)
        given = rule, columns, bins.offsets, rows_per_weight
        return cls(*given, None if criterion == criteria.NEWTON else logs, local_threads(shards))

    @cached_property
    def channels(self) -> int:
        return int(self.rule[0]["channels"])

    def part(self, columns: slice) -> "Scanner":
        if columns.stop - columns.start == len(self.columns):
            return self
        offsets = self.offsets[columns.start : columns.stop + 1]
        return replace(self, columns=self.columns[columns], offsets=offsets - offsets[0])

    def histograms(
        self,
        histograms: Floats,
        ridges: Floats | None,
        each_column: bool,
        places: Ints | None = None,
    ) -> Found:
        """Nodes × columns of cuts, or nodes × 1 with the best of each; for all, or `places`."""
        places = np.arange(len(histograms)) if places is None else places
        found = self.nothing(len(places), each_column)
        ridges = np.zeros(len(histograms)) if ridges is None else ridges

        def search(own: slice) -> None:
            given = self.arguments(found[own], ridges[places[own]], self.widest)
            scan.scan_histograms(histograms, places[own], *given)

        self.threads.share(search, np.arange(len(places) + 1), 2 * histograms[:1].size)
        return found

    def nothing(self, n_nodes: int, each_column: bool) -> Found:
        return Found.nothing((n_nodes, len(self.columns) if each_column else 1), self.channels)

    @cached_property
    def widest(self) -> int:
        return int((self.offsets[1:] - self.offsets[:-1]).max(initial=0))

    def arguments(self, found: Found, ridges: Floats | None, most_bins: int) -> tuple[Any, ...]:
        """What both scanning kernels take, with scratch space for `most_bins` bins in use."""
        ridges = np.zeros(len(found)) if ridges is None else ridges
        bins = np.empty(most_bins + 1, np.uint32)
        work = np.empty((SCRATCH + self.channels, max(2 * most_bins + 1, self.channels)))
        settings = (self.offsets, self.columns, self.rule, ridges, self.rows_per_weight, self.logs)
        return *settings, bins, work, found.cuts, found.sums
