"""sqltopn look"""

from typing import Annotated

from typer import Option

from sqltopn.cli import groups
from sqltopn.cli.command import group
from sqltopn.cli.running import run
from sqltopn.model.look import USUAL_VALUES, LookOptions
from sqltopn.model.options import Files
from sqltopn.output.destination import Destination
from sqltopn.runtime.engine import Limits

# The shell takes LookOptions from here, since importing this module registers their group.
__all__ = ["LookOptions", "look"]


@group("What to show")
def look_options(
    n: Annotated[
        int, Option("-n", metavar="N", help="How many of each column's commonest values to show.")
    ] = USUAL_VALUES,
    where: Annotated[
        list[str] | None,
        Option(metavar="SQL", help="Count only rows that meet this condition; repeatable."),
    ] = None,
) -> LookOptions:
    return LookOptions(n, where or ())


@groups.with_groups
def look(
    options: LookOptions,
    files: Files,
    output: Destination,
    limits: Limits,
    cache: groups.Cache = None,
) -> None:
    """Show what is in a table, and what to ask of it.

    It says how the files were read, and gives each column's type, missing cells, different values,
    range and commonest values. All figures are exact. The word `look` can be left out.

    \b
    Examples:
      sqltopn sales.xlsx
      sqltopn look sales/ -n 5 --where "country = 'France'"
      sqltopn look orders exports/ -o exports.html
    """
    run(limits, output, lambda workspace: workspace.look(files, options), cache)
