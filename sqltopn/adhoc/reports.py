"""List and find the ready-made analyses in queries/reports/."""

import re
from dataclasses import dataclass

from sqltopn.errors import UsageError
from sqltopn.model.schema import SCHEMAS
from sqltopn.runtime.sql import QUERIES


@dataclass(frozen=True)
class ReadyReport:
    """One file of SQL, with the `description` from its first line and the `table` that it reads."""

    name: str
    description: str
    table: str
    sql: str


def list_reports() -> list[ReadyReport]:
    reports = []
    for file in sorted((QUERIES / "reports").iterdir(), key=lambda file: file.name):
        sql = file.read_text(encoding="utf-8")
        description = sql.splitlines()[0].removeprefix("-- ")
        table = re.findall(rf"FROM ({'|'.join(SCHEMAS)})\b", sql)[0]
        reports.append(ReadyReport(file.name.removesuffix(".sql"), description, table, sql))
    return reports


def find_report(name: str) -> ReadyReport:
    reports = {report.name: report for report in list_reports()}
    if name not in reports:
        raise UsageError(f"no report is called {name}; the reports are {', '.join(reports)}")
    return reports[name]
