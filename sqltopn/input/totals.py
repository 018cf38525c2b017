"""A word list's last row may be the total of the rows above it."""

import re
from dataclasses import replace

from sqltopn.input.dataset import Dataset, Field, Form
from sqltopn.input.evidence import census_of, settled
from sqltopn.input.faults import Damage, Fault, FaultLog
from sqltopn.input.formats.base import Part
from sqltopn.input.scans.checks import LENIENT
from sqltopn.input.scans.select import opened
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.sql import render

_LABEL = re.compile(r"(?i)[\[(<*_ ]*((grand )?totals?|合计|总计|合計|總計)[\])>*_:： ]*")


def may_hold_total(dataset: Dataset, part: Part) -> bool:
    """If so, it can be judged only against the whole of its file, which must not be cut."""
    last = dict(zip(part.columns, part.last_row(), strict=False)) if dataset.schema.is_list else {}
    return bool(_LABEL.fullmatch(last.get(dataset.schema.key or "", "")))


def without_total(engine: Engine, dataset: Dataset, part: Part, log: FaultLog) -> Part:
    """The part must be well formed."""
    count, alone = dataset.schema.number or "", dataset.only([part])
    alone = settled(engine, alone, [count], [census_of(engine, alone, [count], LENIENT)])
    fields = {"count": Field(count, Form.NUMBER), "row": Field("", Form.ROW)}
    with opened(engine, alone, LENIENT) as select:
        row, covers_the_rest = engine.row(render("read/total", rows=select.rows(fields)))
    if not covers_the_rest:
        return part
    log.add(
        Fault(Damage.ROW, "this is the total of the rows above it"), *part.locator(engine)(row, "")
    )
    return replace(part, left_out=(row,))
