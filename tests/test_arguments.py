"""What the commands take in place of a path, and what their help lists."""

import subprocess

import pytest
import typer
from helpers import COMMAND, ORDERS, cli, write

from sqltopn.cli.app import build_app


def test_pipe_needs_no_path():
    assert cli("top", "--by", "k", "-f", "csv", stdin="k\na\na\n").stdout.endswith("\n1,a,2\n")
    assert cli("export", "orders", "-f", "csv", stdin=ORDERS).stdout.endswith("\no6,U3,7,C\n")


def test_no_path_is_an_error_without_a_pipe_or_beside_a_folder_named_like_the_kind():
    top = [*COMMAND, "top", "--by", "k"]
    done = subprocess.run(top, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (2, "error: give a PATH to read\n")
    write("orders/a", ORDERS)
    assert "./orders" in cli("top", "orders", stdin=ORDERS, status=2).stderr


@pytest.mark.parametrize("name", ["mapreduce", "compare"])
def test_jobs_do_not_list_the_options_of_top_alone(name):
    command = typer.main.get_command(build_app([name])).commands[name]
    options = {option for parameter in command.params for option in parameter.opts}
    assert options & {"--by", "--last", "--against", "--movers", "--show-sql"} == {"--by"}
