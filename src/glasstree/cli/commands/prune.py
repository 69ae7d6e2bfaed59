"""`glasstree prune`"""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Group, Parameter, Token

from glasstree.cli.options import Count, FileOptions, LabelOptions, Model, Output, given
from glasstree.cli.outputs import check_outputs
from glasstree.cli.progress import progress
from glasstree.cli.rows import all_rows
from glasstree.cli.terminal import note, print_table
from glasstree.model.file import load, write
from glasstree.model.tree import Tree
from glasstree.prune.costs import error_name
from glasstree.prune.job import Job
from glasstree.prune.methods import find_method
from glasstree.prune.models import Rows, job_for
from glasstree.prune.result import errors_of, finished

_METHOD_HELP = (
    "By default cost_complexity, or nodes with --nodes. Also: reduced_error, optimal, "
    "error_based, pessimistic, minimum_error, critical_value, mdl, mansour, redundant."
)


def _numbers(_: Any, tokens: list[Token]) -> tuple[int, ...]:
    words = " ".join(token.value for token in tokens).replace(",", " ").split()
    if not words or not all(word.isdecimal() for word in words):
        raise ValueError("Must be numbers from the printed tree, such as 3,5.")
    return tuple(map(int, words))


@Parameter(name="*", group=Group("Options of the methods", sort_key=2))
@dataclass(frozen=True, kw_only=True)
class MethodOptions:
    max_splits: Count = None
    """cost_complexity, optimal: keep at most this many conditions."""
    nodes: Annotated[tuple[int, ...] | None, Parameter(converter=_numbers, metavar="3,5")] = None
    """nodes: the conditions to remove, by their numbers in the printed tree."""
    alpha: float | None = None
    """cost_complexity: the penalty for each split."""
    cost: Literal["impurity", "errors"] | None = None
    """cost_complexity, optimal: what a leaf costs."""
    rule: Literal["least", "near_least", "one_se"] | None = None
    """cost_complexity, optimal: least held-out loss, or within ¼ or 1 standard error of it."""
    confidence: float | None = None
    """error_based: lower prunes more. By default 0.25."""
    raising: Annotated[bool | None, Parameter(negative="--no-raising")] = None
    """error_based: whether to raise subtrees. By default yes, given --train."""
    m: Annotated[float | None, Parameter(name="--m")] = None
    """minimum_error: how many rows the root's class shares count as."""
    value: float | None = None
    """critical_value: the G that a split needs. By default 10.83."""
    c: Annotated[float | None, Parameter(name="--c")] = None
    """mansour: higher prunes more. By default 0.4."""


def run(
    model: Model,
    /,
    method: Annotated[str | None, Parameter(help=_METHOD_HELP)] = None,
    *,
    train: Path | None = None,
    valid: Path | None = None,
    output: Output = None,
    settings: MethodOptions = MethodOptions(),
    labels: LabelOptions = LabelOptions(),
    file: FileOptions = FileOptions(),
) -> None:
    """Prune a saved model, and print its size and error before and after.

    Parameters
    ----------
    train
        The table that the model was fitted on, to refit an alternating tree or raise subtrees.
    valid
        Other labelled rows, to choose the size and measure the error.
    output
        Where to save the pruned model.
    """
    check_outputs(output, inputs=[model, train, valid])
    tree = load(model)
    options = given(settings)
    method = (method or ("nodes" if settings.nodes else "cost_complexity")).replace("-", "_")
    pruner = find_method(method, options, not tree.target.classes, tree.alternating)

    def read(path: Path | None) -> Rows | None:
        return all_rows(tree, path, labels, file) if path else None

    with progress("Pruning"):
        job = job_for(tree, read(train), read(valid))
        small = finished(job, pruner(job, **options)).tree
    if output:
        write(small, output)
    _print_change(job, small, method)
    if valid and method in ("reduced_error", "cost_complexity", "optimal"):
        note("The held-out rows chose the size, so their error after pruning is on the low side.")
    if tree.alternating and not train and small.n_splits < tree.n_splits:
        note("The other values were only re-centred. To refit them, pass --train FILE.")
    note(f"Saved the pruned model to {output}." if output else "To save the result, pass -o FILE.")


def _print_change(job: Job, small: Tree, method: str) -> None:
    trees, target = [job.tree, small], small.target
    errors = errors_of(job, trees)
    measure, form = error_name(target), ".2%" if target.classes else ".4g"
    measure += ", class-weighted" * bool(target.class_weight)
    lines = [
        ["splits", *(f"{tree.n_splits:,}" for tree in trees)],
        ["leaves", *(f"{tree.n_leaves:,}" for tree in trees)],
        *([f"{name} {measure}", *(format(e, form) for e in pair)] for name, pair in errors.items()),
    ]
    print_table([f"Pruned by {method}", "before", "after"], lines)
    if not errors:
        note("To see this model's errors, pass --train or --valid.")
