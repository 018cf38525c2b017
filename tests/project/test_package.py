"""The installed package works outside the checkout."""

import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from helpers import ORDERS, ROOT, write
from packaging.requirements import Requirement


def python(*arguments, **options):
    return subprocess.run(
        [sys.executable, *map(str, arguments)],
        check=True,
        capture_output=True,
        text=True,
        **options,
    ).stdout


def wheel_from_the_sdist():
    python("-m", "build", "--no-isolation", "--outdir", "dist", ROOT)
    return next(Path("dist").glob("*.whl"))


def git_url():
    if not (ROOT / ".git").exists() or not shutil.which("git"):
        pytest.skip("this is not a git clone")
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("source", [wheel_from_the_sdist, git_url])
def test_installed_package_has_its_sql(source):
    python(
        "-m",
        "pip",
        "install",
        "--no-deps",
        "--no-index",
        "--no-build-isolation",
        "--target",
        "site",
        source(),
    )
    installed = os.environ | {"PYTHONPATH": os.path.abspath("site")}
    assert python("-c", "import sqltopn; print(sqltopn.__file__)", env=installed).startswith(
        installed["PYTHONPATH"]
    )
    orders = write("o", ORDERS)
    assert "1,A,3" in python(
        "site/bin/sqltopn", "top", "orders", orders, "-f", "csv", env=installed
    )
    assert "U2" in python(
        "site/bin/sqltopn", "sql", "--report", "top-spenders", "--orders", orders, env=installed
    )


def test_typer_must_have_the_exception_that_the_shell_catches():
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    (typer,) = (found for found in map(Requirement, declared) if found.name == "typer")
    assert list(typer.specifier.filter(["0.27.0", "0.27.1", "0.27.2"])) == ["0.27.2"]
