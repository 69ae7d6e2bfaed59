"""Translates missing and special codes for the kernels, which know only numbers and NaN."""

from dataclasses import dataclass, replace

import numpy as np

from glasstree.data.schema import Column, Kind, Schema
from glasstree.kernels.arrays import Floats, Ints
from glasstree.model.splits import Split, Splits, Test


@dataclass(frozen=True)
class CodedColumns:
    """A missing code becomes NaN. A splitter on a column with special codes gets a column of its
    own, which holds its answer: 0 for true and 1 for false.
    """

    columns: dict[int, Column]
    """Those with codes, by their place among the tested columns."""
    splitters: dict[int, tuple[int, Split]]
    """Those on a column with special codes, and that column's place."""
    width: int

    @classmethod
    def of(cls, splits: Splits, schema: Schema, tested: Ints) -> "CodedColumns | None":
        columns = {
            place: column
            for place, column in enumerate(map(schema.columns.__getitem__, tested.tolist()))
            if (column.missing or column.special) and column.kind is Kind.NUMBER
        }
        if not columns:
            return None
        special = [tested[place] for place, column in columns.items() if column.special]
        splitters = {
            s: (int(tested.searchsorted(splits.column[s])), splits[s])
            for s in np.flatnonzero(np.isin(splits.column, special)).tolist()
        }
        return cls(columns, splitters, len(tested))

    def rewired(self, splits: Splits, places: Ints) -> tuple[Splits, Ints]:
        """The splitters and their columns' places, for the matrix that `decoded` makes."""
        own = list(self.splitters)
        test, threshold, places = splits.test.copy(), splits.threshold.copy(), places.copy()
        test[own], threshold[own], places[own] = Test.BELOW, 0.5, self.width + np.arange(len(own))
        return replace(splits, test=test, threshold=threshold), places

    def decoded(self, X: Floats, places: Ints) -> tuple[Floats, Ints]:
        matrix = np.empty((self.width + len(self.splitters), len(X)))
        matrix[: self.width] = X.T[places]
        for place, column in self.columns.items():
            matrix[place, np.isin(matrix[place], column.missing)] = np.nan
        for answers, (place, split) in zip(
            matrix[self.width :], self.splitters.values(), strict=True
        ):
            values = matrix[place]
            answers[:] = values >= split.threshold if split.test is Test.BELOW else 1
            for position, code in enumerate(self.columns[place].special):
                answers[values == code] = position not in split.levels
            answers[np.isnan(values)] = np.nan
        return matrix.T, np.arange(len(matrix))
