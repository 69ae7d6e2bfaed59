import csv
import io
import json
import math
import re
import subprocess
import sys
from dataclasses import replace

import pandas as pd
import pytest

from glasstree import GlasstreeError, GlasstreeWarning, errors, export
from glasstree.data.schema import Column, Kind, Schema, Target
from glasstree.export import FORMATS
from glasstree.model.splits import Split
from glasstree.model.text import condition_text, value_text
from tests.export.answers import large_tree, telltale
from tests.export.engines import STRICT_C
from tests.model.test_tree import SPAM_ROW, spam_tree
from tests.oracles import program
from tests.random_trees import probe_rows, random_tree, with_codes


def test_an_unknown_format_lists_the_known_ones():
    with pytest.raises(GlasstreeError, match="'sql', 'python', 'c', 'pmml', 'onnx', 'dot'"):
        export(spam_tree(), "java")


def test_an_unknown_option_lists_the_known_ones():
    with pytest.raises(GlasstreeError, match=r"no option 'dialect'\. It takes 'prefix'"):
        export(spam_tree(), "c", dialect="sqlite")


def test_a_missing_extra_names_the_install_command(monkeypatch):
    monkeypatch.setattr(errors, "find_spec", lambda _: None)
    with pytest.raises(ImportError, match=re.escape("pip install 'glasstree[onnx]'")):
        export(spam_tree(), "onnx")


@pytest.mark.parametrize("format", ["sql", "c", "pmml"])
def test_a_character_that_the_target_cannot_hold_is_refused(format):
    with pytest.raises(GlasstreeError, match="cannot hold"):
        export(replace(spam_tree(), target=Target("mail", ("ham", "sp\0am"))), format)


@pytest.mark.parametrize("format", ["python", "c"])
@pytest.mark.parametrize("form", ["logit", "ordinary_many"])
def test_code_has_the_printed_trees_lines_in_their_order(format, form):
    tree = random_tree(form, kinds=[Kind.NUMBER, Kind.BOOLEAN])
    line = r"\(\d+\) \w+ (?:[<>]=? \S+|is (?:not )?\w+)(?: \*(?!/))?"
    printed = re.findall(line, tree.text("splits"))
    assert len(printed) == 40
    assert re.findall(line, export(tree, format)) == printed


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("n_splits", [0, 3])
def test_only_tested_columns_are_named(format, n_splits):
    tree = with_codes(random_tree("logit", n_splits=n_splits))
    options = {"reasons": 2} if format in ("sql", "python", "c") else {}
    text = str(export(tree, format, **options))
    tested = {tree.schema.names[column] for column in tree.splits.column}
    assert {name for name in tree.schema.names if name in text} == tested


def test_the_python_export_runs_with_the_standard_library_alone():
    tree = replace(spam_tree(), target=Target("coding: rot13", ("ham", "spam")))
    script = export(tree, "python") + f"print(predict({SPAM_ROW}), round(scores({SPAM_ROW})[0], 9))"
    result = subprocess.run([sys.executable, "-IS"], input=script, capture_output=True, text=True)
    assert result.stdout == "spam 0.657\n"


def test_the_python_export_names_an_absent_column():
    module = {}
    exec(export(spam_tree(), "python"), module)
    with pytest.raises(KeyError, match="bang"):
        module["predict"]({})


def test_the_python_export_reads_rows_of_text_as_from_a_csv_file():
    tree, module = random_tree("logit", kinds=set(Kind) - {Kind.DURATION}), {}
    frame = probe_rows(tree)
    exec(export(tree, "python"), module)
    rows = csv.DictReader(io.StringIO(frame.write_csv()))
    with pytest.warns(GlasstreeWarning):
        assert [module["scores"](row) for row in rows] == tree.scores(frame).tolist()


def test_the_python_export_takes_the_blanks_of_pandas():
    for seed in range(6):
        tree, module = with_codes(random_tree("logit", seed, 30), seed), {}
        exec(export(tree, "python"), module)
        blanks = [dict.fromkeys(tree.schema.names, own) for own in (None, pd.NA, pd.NaT, math.nan)]
        assert len({module["scores"](row)[0] for row in blanks}) == 1


def test_the_python_export_refuses_clock_times_where_training_had_a_zone():
    column, module = Column("at", Kind.DATETIME, zone="Asia/Tokyo"), {}
    exec(export(telltale([column], [Split(0, 0)]), "python"), module)
    times = ["1970-01-01T08:00+09:00", "1970-01-01T09:00+09:00", ""]
    assert [module["predict"]({"at": at}) for at in times] == [3, 5, 1]
    with pytest.raises(ValueError, match="'at' needs times with a zone"):
        module["predict"]({"at": "1970-01-01T08:00"})


def test_a_drawing_tells_of_missing_and_special_codes():
    column = Column("days", missing=(-999.0,), special=(-1.0,))
    text = export(telltale([column], [Split(0, 0, threshold=5)]), "dot")
    assert "count as missing: -999 in days." in text
    assert "(1) days >= 5 or special -1" in text


def compile_c(source, *flags):
    command = [program("cc"), *STRICT_C, *flags, "-fsyntax-only", "-x", "c", "-"]
    return subprocess.run(command, input=source, capture_output=True, text=True).stderr


def test_two_c_models_fit_in_one_program():
    sources = [export(random_tree("softmax", seed), "c", prefix=f"risk{seed}") for seed in (0, 1)]
    assert compile_c("".join(sources)) == ""
    with pytest.raises(GlasstreeError, match="no C name"):
        export(spam_tree(), "c", prefix="a b")


def test_c_refuses_a_build_that_would_lose_missing_values():
    assert "changes predictions" in compile_c(export(spam_tree(), "c"), "-ffast-math")


def drawn(tree):
    """The text that Graphviz draws in each node, and its edges."""
    command = [program("dot"), "-Tjson"]
    output = subprocess.run(command, input=export(tree, "dot").encode(), capture_output=True)
    assert output.returncode == 0
    graph = json.loads(output.stdout)
    texts = {
        node["name"]: "".join(step.get("text", "") for step in node["_ldraw_"])
        for node in graph["objects"]
    }
    names = list(texts)
    return texts, {(names[edge["tail"]], names[edge["head"]]) for edge in graph.get("edges", [])}


@pytest.mark.parametrize("form", ["ordinary_many", "ordinary_regression", "softmax", "logit"])
@pytest.mark.parametrize("n_splits", [0, 40])
def test_graphviz_draws_every_name_as_text(form, n_splits):
    tree = with_codes(random_tree(form, n_splits=n_splits, awkward=True))
    texts, edges = drawn(tree)
    assert len(texts) == tree.n_nodes + tree.n_splits * tree.alternating
    for node in range(1, tree.n_nodes):
        name, above = f"node_{node}", f"node_{tree.parents[node]}"
        words = condition_text(tree, node, " *") + value_text(tree, node)
        assert words.replace(" ", "") in texts[name].replace(" ", "")
        through = f"splitter_{(node + 1) // 2}"
        assert edges >= (
            {(above, through), (through, name)} if tree.alternating else {(above, name)}
        )


def test_graphviz_takes_entities_and_very_long_names_as_text():
    tree = random_tree("logit", n_splits=1, kinds=[Kind.BOOLEAN])
    name = "&lt;" + "ж" * 10_000
    texts, _ = drawn(replace(tree, schema=Schema((Column(name, Kind.BOOLEAN),))))
    assert name in texts["node_1"]


def test_graphviz_lays_out_2000_splits():
    source = export(large_tree("ordinary_binary", False), "dot")
    output = subprocess.run([program("dot"), "-Tplain"], input=source.encode(), capture_output=True)
    assert len(re.findall(rb"^node ", output.stdout, re.MULTILINE)) == 4001
