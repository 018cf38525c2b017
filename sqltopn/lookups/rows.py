"""Read lookups: settle their types, and store their checked rows, one for each key.

Only the columns that the work asks for are read, so both steps wait until it does.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import partial

from sqltopn.errors import InputError
from sqltopn.lookups.columns import advice_for_lookups
from sqltopn.lookups.dataset import Join, JoinedDataset, LookupRows, value_name
from sqltopn.lookups.joins import key_of
from sqltopn.model.numbers import plural
from sqltopn.reader.reader import Reader, Step, until_done
from sqltopn.reader.scan import Scan
from sqltopn.runtime.engine import Engine, Outcome, Stored
from sqltopn.runtime.partitions import pack
from sqltopn.runtime.sql import render
from sqltopn.stores.held import Held
from sqltopn.values.fields import Field, Fields, Form
from sqltopn.values.trouble import Cause, Trouble


def with_settled_types(
    engine: Engine, joins: Sequence[Join], work: Callable[[], Outcome]
) -> Outcome:
    """Do some work, and start it again whenever it needs the type of another looked-up column.

    That shows while its query is planned, so no scan is lost.
    """

    def remedy(trouble: Trouble) -> Step:
        if not any(name in join.names for join in joins for name in trouble.columns):
            raise trouble
        return partial(_take_census, engine, joins, trouble.columns)

    return until_done(work, remedy)


def _take_census(engine: Engine, joins: Sequence[Join], columns: Collection[str]) -> None:
    """Settle those of the columns that are looked up. No scan of our rows could prove a guess."""

    def settle(theirs: Sequence[str], scan: Scan) -> None:
        if not all(scan.dataset[column].settled for column in theirs):
            raise Trouble(Cause.DOUBTFUL_TYPE, theirs)

    for join in joins:
        if theirs := [join.names[name] for name in columns if name in join.names]:
            with advice_for_lookups():
                reader = Reader(engine, join.lookup)
                reader.run((), partial(settle, theirs))
            join.lookup = replace(reader.dataset, parts=join.lookup.parts)


def read_lookups(engine: Engine, dataset: JoinedDataset, fields: Fields) -> None:
    """See to it that each lookup's stored rows have its share of these fields."""
    # The key of one lookup may be a column of another.
    wanted = [*fields.values(), *(join.ours for join in dataset.joins)]
    for join in dataset.joins:
        dataset.type_of(join.ours)  # Any doubt about the key's type must show before a task starts.
        stored = join.rows.fields if join.rows else ()
        share = tuple(dict.fromkeys([*stored, *(f for f in wanted if f.column in join.names)]))
        if not join.rows or share != stored:
            outer_stage, store = engine.progress, partial(_store_rows, join, share)
            with advice_for_lookups():
                join.rows, join.account = Reader(engine, join.lookup).run((), store)
            engine.progress = outer_stage


def _store_rows(join: Join, fields: Sequence[Field], scan: Scan) -> LookupRows:
    """Store one row for each key, so that no join can add a row.

    The scan is of the lookup, but the fields have the names that the question knows them by.
    """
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
    """Select the first row of each key. The others differ at most in how they write the key."""
    columns = ", ".join(["key", *map(value_name, range(len(fields)))])
    rows = f"SELECT {columns} FROM (\n{keyed}\n) WHERE key IS NOT NULL"
    first = "QUALIFY row_number() OVER (PARTITION BY key ORDER BY written) = 1"
    return f"{rows} {first}" if has_repeats else rows


def _refuse_different_rows(join: Join, scan: Scan, key: str, repeated: Stored) -> None:
    """Stop if two rows of one key differ in any column, whether or not the question reads it."""
    engine, dataset = scan.engine, scan.dataset
    others = [Field(name, Form.TEXT) for name in dataset.columns if name != join.theirs.column]
    cells = {value_name(at): wanted for at, wanted in enumerate(others)}
    parts = [part for part in scan.parts_for(True) if part.table.columns]
    found = engine.store(render("lookup/no_places"))
    for number, part in enumerate(parts):
        with scan.numbered_rows(part, {"written": join.theirs, **cells}) as rows:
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
    more = f" The same goes for {plural(count - 1, 'other key')}." if count > 1 else ""
    raise InputError(
        f"{join.title}: {join.theirs.column} {written[:60]} has two different rows, and a lookup "
        f"needs one.{more}\n"
        + "\n".join(lines)
        + "\nKeep one of them, or look up by another column."
    )
