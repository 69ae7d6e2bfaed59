"""Runs Weka's ADTree, and compares its held-out scores with the classic learner's."""

import subprocess
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import glasstree as gt
from benchmarks.harness import public_table

SEARCHES = {"all": -3, "heaviest": -2, "z_pure": -1}


def run_weka(X, y, held_out, jobs, timeout=None):
    """Weka's seconds and held-out scores for each (rounds, search), learnt from the rest."""
    frame = pd.DataFrame(X).assign(target=pd.Series(y).astype(str).to_numpy())
    header = ["@relation r"]
    for index, (name, column) in enumerate(frame.items()):
        kind = "numeric"
        if column.dtype == bool:
            frame[name] = column.astype(int)
        elif not pd.api.types.is_numeric_dtype(column):
            codes = {
                level: f"v{i}"
                for i, level in enumerate(sorted(column[~held_out].dropna().unique()))
            }
            frame[name], kind = (
                column.astype(object).map(codes),
                "{" + ",".join(codes.values()) + "}",
            )
        header.append(f"@attribute a{index} {kind}")
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, name) for name in ("training.arff", "test.arff")]
        for path, rows in zip(paths, (~held_out, held_out), strict=True):
            body = frame[rows].to_csv(header=False, index=False, na_rep="?")
            path.write_text("\n".join([*header, "@data", body]))
        program = [
            "java",
            "-cp",
            "/usr/share/java/weka.jar",
            Path(__file__).with_name("RunADTree.java"),
        ]
        settings = [f"{rounds}:{SEARCHES[search]}" for rounds, search in jobs]
        printed = subprocess.run(
            [*program, *paths, *settings], capture_output=True, check=True, timeout=timeout
        ).stdout
    lines = [np.array(line.split(), float) for line in printed.splitlines()]
    return [(line[0], line[1:]) for line in lines]


def agreement(data):
    """Prints, for each setting, the tables on which some held-out score differs by over 1e-6."""
    jobs = [(rounds, search) for search in SEARCHES for rounds in (10, 20)]
    names = [path.stem for path in sorted(data.glob("binary/*.parquet"))]
    differing = {job: [] for job in jobs}
    warnings.simplefilter("ignore", gt.GlasstreeWarning)
    for name in names:
        X, y = public_table(data, name)
        held_out = np.random.default_rng(0).random(len(y)) < 0.2
        for job, (_, theirs) in zip(jobs, run_weka(X, y, held_out, jobs), strict=True):
            model = gt.ClassicADTreeClassifier(*job).fit(X[~held_out], y[~held_out])
            wrong = np.abs(model.decision_function(X[held_out]) - theirs) > 1e-6
            if wrong.any():
                differing[job].append(f"{name} ({wrong.sum()} of {len(wrong)} rows)")
    for (rounds, search), tables in differing.items():
        agree = len(names) - len(tables)
        print(f"{search}, {rounds} rounds: {agree} of {len(names)} agree.", ", ".join(tables))
