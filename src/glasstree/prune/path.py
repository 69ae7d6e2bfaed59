"""Size against error for a series of ever larger prunings of one model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from glasstree.errors import GlasstreeError
from glasstree.kernels.arrays import Array, Floats, Ints

if TYPE_CHECKING:
    import polars as pl

_COLUMNS = (
    "n_splits",
    "n_leaves",
    "alpha",
    "train_error",
    "valid_error",
    "valid_se",
    "valid_loss",
    "valid_loss_se",
)
_MAX_LINES = 30


@dataclass(frozen=True, eq=False, repr=False)
class PruningPath:
    """An entry per step in each array, smallest model first. What is not known is None."""

    n_splits: Ints
    n_leaves: Ints
    models: Sequence[Any]
    alpha: Floats | None = None
    """The smallest penalty per split at which the step is the best."""
    train_error: Floats | None = None
    valid_error: Floats | None = None
    """On held-out rows or by cross-validation, as `validation` says."""
    valid_se: Floats | None = None
    valid_loss: Floats | None = None
    """What the choice goes by."""
    valid_loss_se: Floats | None = None
    chosen: int | None = None
    error_name: str = "error rate"
    loss_name: str = "Brier score"
    validation: str = ""

    def __len__(self) -> int:
        return len(self.n_splits)

    def model(self, step: int | None = None) -> Any:
        """The model at a step; by default the chosen one."""
        step = self.chosen if step is None else step
        if not self.models:
            raise GlasstreeError("This path kept no models. Make one with pruning_path.")
        if step is None or not -len(self) <= step < len(self):
            raise GlasstreeError(f"Pass a step from 0 to {len(self) - 1}.")
        return self.models[step]

    def table(self) -> "pl.DataFrame":
        import polars as pl

        return pl.DataFrame(self._columns())

    def _columns(self) -> dict[str, Array]:
        known = {name: getattr(self, name) for name in _COLUMNS}
        columns = {name: values for name, values in known.items() if values is not None}
        return {"step": np.arange(len(self)), **columns}

    def __repr__(self) -> str:
        """A table. A long path shows steps that lie ever further apart, and the chosen one."""
        steps = list(range(len(self)))
        if len(self) > _MAX_LINES:
            spaced = np.geomspace(1, len(self), _MAX_LINES).round().astype(int) - 1
            steps = sorted({*spaced.tolist(), self.chosen or 0})
        columns = [
            [name, *(f"{v:.4g}" if values.dtype.kind == "f" else str(v) for v in values[steps])]
            for name, values in self._columns().items()
        ]
        padded = [[cell.rjust(max(map(len, column))) for cell in column] for column in columns]
        lines = ["  ".join(cells) for cells in zip(*padded, strict=True)]
        if self.chosen is not None:
            lines[1 + steps.index(self.chosen)] += "  chosen"
        legend = f"error: {self.error_name}"
        if self.valid_loss is not None:
            legend += f"; loss: {self.loss_name}; valid: {self.validation}"
        if len(steps) < len(self):
            legend += f"; table() has all {len(self):,} steps"
        return "\n".join([*lines, legend])


class OnDemand(Sequence[Any]):
    """`make` of each item, worked out when asked for."""

    def __init__(self, make: Callable[[Any], Any], items: Sequence[Any]) -> None:
        self._make, self._items = make, items

    def __len__(self) -> int:
        return len(self._items)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return OnDemand(self._make, self._items[index])
        return self._make(self._items[index])
