"""The one command that runs any benchmark."""

from importlib import import_module
from pathlib import Path
from typing import Literal, get_args

import cyclopts

from benchmarks.harness import best_time

Area = Literal[
    "learners",
    "pruning",
    "files",
    "explain",
    "export",
    "commands",
    "shapes",
    "sizes",
    "cluster",
    "predict",
    "points",
    "edit",
    "validate",
    "losses",
]
DATA = Path(__file__).parents[2] / "shared" / "data"

app = cyclopts.App("python -m benchmarks")


@app.default
def speed(*areas: Area, only: tuple[str, ...] = ("",), data: Path = DATA):
    """Time glasstree beside its peers, and print the ratios.

    Parameters
    ----------
    areas
        By default, all.
    only
        Run only the races whose name has this text. It can be repeated.
    data
        The folder of public tables, as KIND/NAME.parquet.
    """
    print("| Work | Ours (s) | Peer | Peer (s) | Ratio | Target |\n|---|--:|---|--:|--:|---|")
    for area in areas or get_args(Area):
        for race in import_module(f"benchmarks.{area}").races(data):
            if any(text in race.work for text in only):
                ours, theirs = best_time(race.ours), best_time(race.peer)
                target = f"{race.must:g}×" + (", missed" if theirs / ours < race.must else "")
                cells = race.work, f"{ours:.3g}", race.peer_name, f"{theirs:.3g}"
                print("|", " | ".join([*cells, f"{theirs / ours:.3g}×", target]), "|", flush=True)


@app.command
def accuracy(*parts: Literal["per_condition", "readable", "noisy", "large"], data: Path = DATA):
    """Cross-validate the learners on the public tables."""
    for part in parts or ("per_condition", "readable", "noisy", "large"):
        getattr(import_module("benchmarks.accuracy"), part)(data)


@app.command
def targets(*, data: Path = DATA):
    """Cross-validate the models of counts, quantiles and survival on the public tables."""
    import_module("benchmarks.losses").accuracy(data)


@app.command
def scales(*, data: Path = DATA):
    """Compare the credit and bedside scales with the models that they come from."""
    import_module("benchmarks.points").accuracy(data)


@app.command
def pruners(*, data: Path = DATA):
    """Compare the pruning methods and LISTBB by size and held-out error."""
    print(import_module("benchmarks.pruning").methods_table(data))


@app.command
def weka(*, data: Path = DATA):
    """Compare the classic learner's held-out scores with Weka's."""
    import_module("benchmarks.weka").agreement(data)


@app.command
def memory():
    """Measure the peak memory of fits on a million rows."""
    import_module("benchmarks.memory").peaks()


if __name__ == "__main__":
    app()
