"""sqltopn generate"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from sqltopn import generator
from sqltopn.cli import groups
from sqltopn.cli.running import run
from sqltopn.model.numbers import plural
from sqltopn.model.schema import Kind
from sqltopn.output.destination import Destination
from sqltopn.output.status import status
from sqltopn.runtime.engine import Limits


@groups.with_groups
def generate(
    kind: Annotated[Kind, Argument(metavar="KIND", help="orders or words.")],
    folder: Annotated[Path, Argument(metavar="DIR", help="Where to write the files.")],
    *,
    files: Annotated[int, Option(metavar="N", help="The number of files.")] = 10,
    rows: Annotated[
        int | None, Option(metavar="N", help="Rows in all; 5,000 to 10,000 a file by default.")
    ] = None,
    keys: Annotated[
        int | None,
        Option(metavar="N", help="Keys to draw from; 100 products or 10,000 words by default."),
    ] = None,
    skew: Annotated[
        float, Option(metavar="S", help="0 draws keys evenly; 1 follows Zipf's law.")
    ] = 0.0,
    seed: Annotated[int, Option(metavar="N", help="The same seed gives the same files.")] = 0,
    force: groups.Force = False,
    limits: Limits,
) -> None:
    """Write seeded sample data.

    \b
    Examples:
      sqltopn generate orders data/orders
      sqltopn generate orders data/big --rows 10000000 --keys 10000 --skew 1
      sqltopn generate words data/words --rows 100000 --seed 7
    """
    recipe = generator.Recipe(files, rows, keys, skew, seed)
    output = Destination(force=force)
    written = run(
        limits, output, lambda work: generator.generate(work.engine, kind, folder, recipe, output)
    )
    amount = f"{plural(sum(written.values()), 'row')} in {plural(len(written), 'file')}"
    status.say(f"Wrote {amount} to {folder}")
    if others := sum(path not in written and path.name[0] not in "._" for path in folder.iterdir()):
        status.note([f"{folder} also holds {plural(others, 'other file')}"])
