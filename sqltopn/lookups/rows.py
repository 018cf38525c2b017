"""Store a lookup's checked rows, one for each key, so that no join can add a row."""

from collections.abc import Sequence

from sqltopn.errors import InputError
from sqltopn.lookups.joins import key_of
from sqltopn.model.numbers import plural
from sqltopn.reader.dataset import Join, LookupRows, value_name
from sqltopn.reader.scan import Scan, opened
from sqltopn.runtime.engine import Stored
from sqltopn.runtime.partitions import pack
from sqltopn.runtime.sql import render
from sqltopn.stores.held import Held
from sqltopn.values.fields import Field, Form


def store_rows(join: Join, fields: Sequence[Field], scan: Scan) -> LookupRows:
    """The scan is of the lookup, but the fields have the names that it gives its columns."""
    engine = scan.engine
    engine.begin("Reading the lookup")
    scan.dataset.require([join.names[wanted.column] for wanted in fields])
    with scan.rows(join.their_fields(fields)) as rows:
        stored = engine.store(rows)
    whole, point_zero, fraction = engine.row(render("lookup/numerals", rows=stored))
    # As between files: one may write all its whole numbers as 7.0, and another as 7.
    drops_point_zero = not join.spelled_as and whole != point_zero and not fraction
    key = key_of(join, scan.dataset[join.theirs.column], "written", drops_point_zero)
    keyed = f"SELECT {key} AS key, * FROM {stored}"
    repeated = engine.store(render("lookup/repeated", keyed=keyed))
    if repeated.count:
        _refuse_different_rows(join, scan, key, repeated)
    kept = one_for_each_key(keyed, fields, bool(repeated.count))
    copy = Held(pack(engine, kept).path(engine))
    engine.drop(stored)
    engine.drop(repeated)
    return LookupRows(tuple(fields), copy, drops_point_zero)


def one_for_each_key(keyed: str, fields: Sequence[Field], has_repeats: bool = True) -> str:
    """Rows of one key differ at most in how they write it."""
    columns = ", ".join(["key", *map(value_name, range(len(fields)))])
    first = "QUALIFY row_number() OVER (PARTITION BY key ORDER BY written) = 1" * has_repeats
    return f"SELECT {columns} FROM (\n{keyed}\n) WHERE key IS NOT NULL {first}"


def _refuse_different_rows(join: Join, scan: Scan, key: str, repeated: Stored) -> None:
    """Every column counts, so that a lookup is sound or not whatever the question."""
    engine, dataset = scan.engine, scan.dataset
    others = [Field(name, Form.TEXT) for name in dataset.columns if name != join.theirs.column]
    cells = {value_name(at): wanted for at, wanted in enumerate(others)}
    parts = [part for part in scan.parts_for(True) if part.table.columns]
    found = engine.store(render("lookup/no_places"))
    for number, part in enumerate(parts):
        with opened(engine, dataset.only([part]), scan.strictness) as view:
            rows = next(view.batches()).numbered_values({"written": join.theirs, **cells})
            names = {"found": found, "repeated": repeated, "cells": ", ".join(cells)}
            engine.rows(render("lookup/places", rows=rows, key=key, part=number, **names))
    different = engine.rows(render("lookup/different", found=found))
    engine.drop(found)
    if not different:
        return
    lines = []
    for _, _, number, row, row_text in different:
        line, text = parts[number].locator(engine)(row, row_text)
        lines.append(f"  {parts[number].file.name}:{line}: {text.rstrip()[:200]}")
    written, count, *_ = different[0]
    more = f" The same goes for {plural(count - 1, 'other key')}." * (count > 1)
    raise InputError(
        f"{join.title}: {join.theirs.column} {written[:60]} has two different rows, and a lookup "
        f"needs one.{more}\n"
        + "\n".join(lines)
        + "\nKeep one of them, or look up by another column."
    )
