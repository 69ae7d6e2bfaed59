"""What the default learner is asked for. Columns are positions in the schema."""

from dataclasses import dataclass, field

from glasstree.data.schema import Schema, Target
from glasstree.learn.default.limits import ColumnLimits
from glasstree.losses.base import Loss


@dataclass(frozen=True)
class Settings:
    schema: Schema
    target: Target
    loss: Loss
    max_bins: int | None
    limits: ColumnLimits
    max_depth: int | None = None
    min_samples_leaf: float = 1
    monotone: dict[int, int] = field(default_factory=dict)
    ridge: float | None = None
    """None to estimate it."""
    round_to: dict[int, float] = field(default_factory=dict)
    design_effect: float = 1.0
    """Kish's: how many times more variable uneven weights make a mean."""
