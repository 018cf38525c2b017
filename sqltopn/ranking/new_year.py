"""Dates without a year, as syslog writes them, have no order across New Year."""

import shlex
from dataclasses import replace
from itertools import pairwise

from sqltopn.errors import InputError
from sqltopn.lookups.dataset import JoinedDataset
from sqltopn.lookups.reading import JoinedReader
from sqltopn.reader.scan import Scan
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.sql import identifier
from sqltopn.values.fields import Field, Form


def require_one_year(engine: Engine, dataset: JoinedDataset, column: str) -> None:
    """Raise unless a column of such dates can be put in order from January to December.

    It can if its longest gap, in months, is the one over New Year. That takes a scan of its own.
    """
    fields = {"moment": Field(column, Form.CLOCK)}

    def find_months(scan: Scan) -> list[int]:
        with scan.rows(fields) as rows:
            months = engine.rows(f"SELECT DISTINCT month(moment) FROM ({rows})")
            return sorted(month for (month,) in months if month)

    # The rejects are written by the question's own scan.
    options = replace(dataset.options, rejects=None, skip_bad=dataset.options.skipping)
    reader = JoinedReader(engine, replace(dataset, options=options))
    months = reader.run(fields.values(), find_months).outcome
    if any(later - earlier >= months[0] + 12 - months[-1] for earlier, later in pairwise(months)):
        name = identifier(column)
        in_order = shlex.quote(f"({name} - to_years((month({name}) >= 7)::int))")
        raise InputError(
            f"{column} has no year, and its dates may run across New Year, so their order is "
            f"unknown.\nIf they start in July (7) or later, use {in_order} in its place; "
            "for another first month, change the 7."
        )
