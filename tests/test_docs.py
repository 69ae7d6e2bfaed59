"""Runs each page's examples from top to bottom, in an empty folder."""

import inspect
import os
import re
import shlex
import subprocess
import sysconfig
from itertools import groupby
from pathlib import Path

import pytest

import glasstree as gt
from glasstree.cli import main
from glasstree.cli.app import COMMANDS
from tests.oracles import program

ROOT = Path(__file__).parents[1]
PAGES = {
    path.relative_to(ROOT).as_posix(): path.read_text(encoding="utf-8")
    for path in [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
}
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
EXAMPLE = re.compile(r"^```(python|sh)$", re.MULTILINE)
PRINTED_MODEL = re.compile(r"(Alternating tree|Decision tree|Points) for ")
#: The outside programs, and how an example shows that it needs one.
PROGRAMS = {"dot": r"\bdot -T", "java": r"\bpypmml\b", "cc": r"^g?cc "}
#: A command of ours that needs nothing of the shell but its quotes.
PLAIN = re.compile(r"""glasstree( +([\w./=,:+-]+|"[^"$`\\]*"|'[^']*'))+( +#.*)?""")


def run_commands(block, capsys):
    """Plain commands run in this process, which saves a second or two of start-up for each."""
    printed, lines = "", re.sub(r"(?<= )\\\n", "", block).splitlines()
    for is_plain, commands in groupby(lines, lambda line: bool(PLAIN.fullmatch(line))):
        if not is_plain:
            printed += run_shell("\n".join(commands))
        for command in commands if is_plain else ():
            status, (out, err) = main(shlex.split(command, comments=True)[1:]), capsys.readouterr()
            assert status == 0, f"{command}\n{err}"
            printed += out
    return printed


def run_shell(commands):
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    result = subprocess.run(
        ["bash", "-euc", commands], env=os.environ | {"PATH": path}, capture_output=True, text=True
    )
    assert result.returncode == 0, f"{commands}\n{result.stderr}"
    return result.stdout


@pytest.mark.parametrize("page", [page for page, text in PAGES.items() if EXAMPLE.search(text)])
def test_examples_run_and_print_the_models_shown(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    namespace, printed = {"__name__": "__main__"}, None
    is_worked = page.startswith("docs/worked/")
    for language, block in BLOCK.findall(PAGES[page]):
        if language in ("python", "sh"):
            for name, pattern in PROGRAMS.items():
                if re.search(pattern, block, re.MULTILINE):
                    program(name)
        if language == "python":
            exec(compile(block, page, "exec"), namespace)
            printed = capsys.readouterr().out
        elif language == "sh":
            printed = run_shell(block) if page == "README.md" else run_commands(block, capsys)
        elif printed is not None and (is_worked or PRINTED_MODEL.match(block)):
            assert block in printed


def test_the_readme_shows_the_model_that_the_demo_prints(monkeypatch):
    monkeypatch.chdir(ROOT)
    (shown,) = [text for _, text in BLOCK.findall(PAGES["README.md"]) if PRINTED_MODEL.match(text)]
    assert shown in run_shell("python examples/demo.py")


@pytest.mark.parametrize("name", gt.__all__)
def test_the_reference_has_every_public_name_and_parameter(name):
    reference, public = PAGES["docs/reference.md"], getattr(gt, name)
    assert f"`{name}" in reference
    if inspect.isfunction(public):
        (call,) = re.findall(rf"`{name}\(([^`]+)\)`", reference)
        assert re.findall(r"(?:^|, )\**(\w+)", call) == list(inspect.signature(public).parameters)
    elif hasattr(public, "fit"):
        assert [key for key in public().get_params() if f"`{key}=" not in reference] == []


def test_the_command_line_page_has_every_command():
    assert [name for name in COMMANDS if f"[`{name} " not in PAGES["docs/command-line.md"]] == []


def test_the_map_has_every_folder_and_starts_at_real_files():
    source = ROOT / "src/glasstree"
    rows = re.findall(r"^\| `(\w+)/` \|.*\| (.*) \|$", PAGES["docs/contributing.md"], re.MULTILINE)
    assert set(dict(rows)) == {path.parent.name for path in source.glob("*/__init__.py")}
    for folder, starts in rows:
        assert all((source / folder / start).exists() for start in re.findall("`(.*?)`", starts))
