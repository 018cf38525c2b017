"""The docs describe the product, and their examples are real."""

import doctest
import os
import re
import shlex

import pytest
import typer
from helpers import ROOT, cli

import sqltopn
from sqltopn.adhoc.reports import REPORTS
from sqltopn.cli.app import COMMANDS, build_app
from sqltopn.cli.dot_commands import DOT_COMMANDS

PAGES = {
    path.name: path.read_text() for path in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]
}
MANUAL = "\n".join(PAGES.values())
BLOCKS = sorted(
    [
        example.replace("\\\n", "").split("\n", 1)
        for example in re.split(r"(?m)^\$ sqltopn ", block)[1:]
    ]
    for block in re.findall(r"```console\n(.*?)```", MANUAL, flags=re.S)
)


@pytest.mark.parametrize("examples", BLOCKS, ids=[block[0][0][:60] for block in BLOCKS])
def test_examples_print_what_the_docs_show(examples):
    def without_timings(text):
        is_timed = command.startswith("compare")
        return re.sub(r"(?m) +\d+\.\d\d$", "", text.strip()) if is_timed else text.strip()

    os.symlink(ROOT / "fixtures", "fixtures")
    for command, shown in examples:
        assert without_timings(cli(*shlex.split(command)).stdout) == without_timings(shown)


def test_python_example_runs(monkeypatch):
    monkeypatch.chdir(ROOT)
    outcome = doctest.testfile(str(ROOT / "docs" / "python.md"), module_relative=False)
    assert outcome.attempted > 5
    assert not outcome.failed


def undocumented(names, manual=MANUAL):
    """The names that no code span starts with, as a whole name."""
    return [name for name in names if not re.search(rf"`{re.escape(name)}(?![\w-])", manual)]


def test_a_longer_name_does_not_document_a_shorter_one():
    assert undocumented(["--file", "--files", "--no"], "`--files N`, `--no-header`") == [
        "--file",
        "--no",
    ]


@pytest.mark.parametrize("name", COMMANDS)
def test_command_has_examples_and_documented_options(name):
    command = typer.main.get_command(build_app([])).commands[name]
    assert f"  sqltopn {name} " in command.help
    options = [
        option
        for parameter in command.params
        for option in parameter.opts + parameter.secondary_opts
        if option[0] == "-"
    ]
    assert undocumented(options) == []


def test_dot_commands_reports_and_api_are_documented():
    names = list(DOT_COMMANDS) + list(REPORTS)
    names += [name for name in sqltopn.__all__ if getattr(sqltopn, name) and name != "__version__"]
    assert undocumented(names) == []


def test_version_and_shell_completion():
    assert cli("--version").stdout == f"sqltopn {sqltopn.__version__}\n"
    asking = {
        "_SQLTOPN_COMPLETE": "complete_bash",
        "COMP_WORDS": "sqltopn top orders --ign",
        "COMP_CWORD": "3",
    }
    assert cli(env=os.environ | asking).stdout.split() == ["--ignore-case"]
