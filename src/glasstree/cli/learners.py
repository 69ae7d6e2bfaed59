"""From options to a fitter."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from cyclopts import Group, Parameter, Token, validators

from glasstree import fitters
from glasstree.cli.options import Count, Loss, Names, Positive, given
from glasstree.data.schema import Target, Task
from glasstree.errors import GlasstreeError
from glasstree.files import find_column
from glasstree.fitters import Fitter

_FITTERS: dict[str, dict[Task, type[Fitter]]] = {
    "adtree": {
        Task.CLASSIFICATION: fitters.AlternatingClasses,
        Task.REGRESSION: fitters.AlternatingNumbers,
        Task.SURVIVAL: fitters.AlternatingTimes,
    },
    "classic": {Task.CLASSIFICATION: fitters.Classic},
    "listbb": {Task.CLASSIFICATION: fitters.Listbb},
    "tree": {
        Task.CLASSIFICATION: fitters.OrdinaryClasses,
        Task.REGRESSION: fitters.OrdinaryNumbers,
        Task.SURVIVAL: fitters.OrdinaryTimes,
    },
}
_PARAMETERS = {"seed": "random_state", "jobs": "n_jobs"}
_DIRECTIONS = {"up": 1, "+1": 1, "1": 1, "+": 1, "down": -1, "-1": -1, "-": -1}


def _size(_: Any, tokens: Sequence[Token]) -> int | None:
    text = tokens[0].value
    if text != "auto" and not text.isdecimal():
        raise ValueError("Must be a whole number from 0, or auto.")
    return None if text == "auto" else int(text)


def _rows(_: Any, tokens: Sequence[Token]) -> float:
    text = tokens[0].value
    if (text.isdecimal() and int(text)) or 0 < float(text) < 1:
        return int(text) if text.isdecimal() else float(text)
    raise ValueError("Must be a whole number from 1, or a share between 0 and 1.")


@Parameter(name="*", group=Group("Model", sort_key=2))
@dataclass(frozen=True, kw_only=True)
class ModelOptions:
    model: Annotated[Literal["adtree", "classic", "listbb", "tree"], Parameter(alias="-m")] = (
        "adtree"
    )
    """An alternating tree, Weka's classic one, LISTBB or an ordinary tree."""
    max_splits: Annotated[int | None, Parameter(converter=_size, metavar="INT|auto")] = None
    """At most this many splits. By default it is chosen from the data; classic takes 10."""
    max_columns: Positive = None
    """Test at most this many columns (adtree)."""
    require: Names = ()
    """Columns that the model must test (adtree)."""
    interactions: Annotated[Names, Parameter(metavar="none|A:B")] = ()
    """Which columns may share a rule: none, or pairs such as age:income (adtree)."""
    round_to: Annotated[Names, Parameter(metavar="COLUMN=STEP")] = ()
    """Put a column's thresholds at multiples of a step, such as income=500 (adtree)."""
    loss: Loss | None = None
    """For a number: poisson for counts (also tree), gamma or tweedie for costs, or quantile."""
    power: float | None = None
    """The variance power of --loss tweedie, from 1 to 2. By default 1.5."""
    quantile: float | None = None
    """The quantile to predict, such as 0.9. By default the median, with --loss quantile."""
    max_depth: Positive = None
    """At most this many conditions in one rule. With adtree, 1 gives a scorecard."""
    min_samples_leaf: Annotated[float | None, Parameter(converter=_rows, metavar="ROWS|SHARE")] = (
        None
    )
    """At least this many rows on each branch, or this share of all rows."""
    monotone: Annotated[Names, Parameter(metavar="COLUMN=up|down")] = ()
    """Columns that may move the score one way only, such as income=down,debt=up (adtree)."""
    pruning: Annotated[str | None, Parameter(metavar="METHOD")] = None
    """How to prune, such as cost_complexity, error_based, mdl or none (tree, listbb)."""
    criterion: str | None = None
    """The split criterion: gini, entropy or gain_ratio (tree)."""
    stop: Literal["mdl", "mdl_first", "none"] | None = None
    """The stopping rule (listbb)."""
    search: Literal["all", "heaviest", "z_pure", "random"] | None = None
    """Which nodes each round looks at (classic)."""
    variant: Literal["weka", "paper"] | None = None
    """Whose formulas to follow (classic)."""
    class_weight: Literal["balanced"] | None = None
    """Give each class the same total weight. The probabilities then assume equal shares."""
    threshold: Annotated[float | None, Parameter(validator=validators.Number(gt=0, lt=1))] = None
    """The probability from which the positive class is predicted. By default 0.5."""
    max_bins: Annotated[
        Positive | Literal["auto", "none"], Parameter(metavar="INT|auto|none", show_choices=False)
    ] = None
    """How many thresholds to search in a column, or none to search all."""
    seed: Count = None
    """The random seed, which decides the folds."""
    jobs: Positive = None
    """The number of threads. By default one for each core."""

    def __post_init__(self) -> None:
        for name, loss in (("power", "tweedie"), ("quantile", "quantile")):
            if getattr(self, name) is not None:
                if self.loss not in (None, loss):
                    raise GlasstreeError(f"--{name} needs --loss {loss}, not {self.loss}.")
                object.__setattr__(self, "loss", loss)


def wants_declared_order(options: ModelOptions) -> bool:
    return _FITTERS[options.model][Task.CLASSIFICATION].declared_order


def make_fitter(options: ModelOptions, target: Target, columns: Sequence[str]) -> Fitter:
    """An option that the chosen model has no use for is an error."""
    kind = _FITTERS[options.model].get(target.task)
    if kind is None:
        raise GlasstreeError(
            f"--model {options.model} predicts classes, but {target.name!r} is continuous. "
            "Use --model adtree or tree, or --task classification if its numbers are classes."
        )
    if options.threshold is not None and len(target.classes) > 2:
        raise GlasstreeError(
            f"--threshold needs two classes, but {target.name!r} has {len(target.classes)}."
        )
    if options.pruning == "nodes":
        raise GlasstreeError("To remove conditions by number, fit first, then run glasstree prune.")
    known = vars(kind())
    renamed = _PARAMETERS | ({"max_splits": "n_rounds"} if "n_rounds" in known else {})
    if kind is fitters.OrdinaryNumbers:
        if options.loss not in (None, "squared_error", "poisson"):
            raise GlasstreeError(f"--loss {options.loss} needs --model adtree.")
        renamed["loss"] = "criterion"
    settings: dict[str, Any] = {"pos_label": target.positive_label} if target.is_binary else {}
    for option, value in given(options).items():
        if option == "model":
            continue
        parameter = renamed.get(option, option)
        if parameter not in known:
            task = f" in {target.task}" * (not target.classes)
            raise GlasstreeError(
                f"--{option.replace('_', '-')} does not apply to --model {options.model}{task}."
            )
        settings[parameter] = None if value == "none" else value
    if options.monotone:
        settings["monotone"] = dict(_direction(text, columns) for text in options.monotone)
    if options.require:
        settings["require"] = [find_column(name, columns) for name in options.require]
    if options.interactions:
        pairs = [_pair(text, columns) for text in options.interactions if text != "none"]
        settings["interactions"] = pairs or False
    if options.round_to:
        settings["round_to"] = dict(_step(text, columns) for text in options.round_to)
    if options.pruning and settings["pruning"]:
        settings["pruning"] = options.pruning.replace("-", "_")
    return kind(**settings)


def _direction(text: str, columns: Sequence[str]) -> tuple[str, int]:
    name, _, direction = text.rpartition("=")
    if not name or direction.strip().lower() not in _DIRECTIONS:
        raise GlasstreeError(f"--monotone takes COLUMN=up or COLUMN=down, not {text!r}.")
    return find_column(name, columns), _DIRECTIONS[direction.strip().lower()]


def _pair(text: str, columns: Sequence[str]) -> tuple[str, str]:
    first, _, second = text.partition(":")
    if not second:
        raise GlasstreeError(
            f"--interactions takes none, or pairs such as age:income, not {text!r}."
        )
    return find_column(first, columns), find_column(second, columns)


def _step(text: str, columns: Sequence[str]) -> tuple[str, float]:
    name, _, step = text.rpartition("=")
    if not (name and step.strip().replace(".", "", 1).isdecimal()):
        raise GlasstreeError(f"--round-to takes COLUMN=STEP, such as income=500, not {text!r}.")
    return find_column(name, columns), float(step)
