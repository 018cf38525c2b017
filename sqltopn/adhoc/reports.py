"""List and find the ready-made analyses in queries/reports/."""

import re
from collections.abc import Collection

from sqltopn.errors import UsageError
from sqltopn.model.schema import SCHEMAS
from sqltopn.runtime.sql import QUERIES

# The SQL of each report, whose first line is a comment that describes it.
REPORTS = {
    file.name.removesuffix(".sql"): file.read_text(encoding="utf-8")
    for file in (QUERIES / "reports").iterdir()
}


def list_reports() -> str:
    """Return the name of each report, with its description on the next line."""
    return "\n".join(
        f"  {name}\n      {sql.splitlines()[0].removeprefix('-- ')}"
        for name, sql in sorted(REPORTS.items())
    )


def report_sql(name: str, tables: Collection[str]) -> str:
    """Return the SQL of a report, if the table that it reads is one of the `tables`."""
    if name not in REPORTS:
        names = ", ".join(sorted(REPORTS))
        raise UsageError(f"no report is called {name}; the reports are {names}")
    table = re.findall(rf"FROM ({'|'.join(SCHEMAS)})\b", REPORTS[name])[0]
    if table not in map(str.lower, tables):
        raise UsageError(
            f"the report {name} reads {table}; give it files with --{table} PATH, "
            f"or in the shell with .attach {table} PATH"
        )
    return REPORTS[name]
