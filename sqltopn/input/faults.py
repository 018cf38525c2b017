"""Bad rows and bad values: stop at the first, or list them all."""

import csv
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple

from sqltopn.errors import BadValueError, InputError
from sqltopn.model.account import Account
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.parcels import pack
from sqltopn.runtime.sql import file_list, render

_BATCH = 4096


class Damage(Enum):
    VALUE = auto()  # The row counts, with this cell missing.
    ROW = auto()
    FILE = auto()  # Nothing after it can be trusted, so it cannot be skipped.


class Fault(NamedTuple):
    """`advice` adds to what the message says of --skip-bad. A bad value has a `column`."""

    damage: Damage
    reason: str
    advice: str = ""
    column: str = ""


@dataclass
class FaultLog:
    """The faults of one part, in order. Unless it is `skipping`, the first one raises."""

    file: str
    skipping: bool
    path: Path
    bad_rows: int = 0
    bad_values: int = 0
    repeated_headers: int = 0

    def __post_init__(self) -> None:
        self._pending: list[tuple[str, int, str, str]] = []

    def add(self, fault: Fault, line: int, text: str) -> None:
        text = text.rstrip("\r\n")
        if not self.skipping or fault.damage is Damage.FILE:
            raise _error(fault, f"{self.file}:{line}", text)
        self.bad_rows += fault.damage is Damage.ROW
        self.bad_values += fault.damage is Damage.VALUE
        self._pending.append((self.file, line, fault.reason, text))
        if len(self._pending) == _BATCH:
            self.flush()

    def flush(self) -> None:
        with self.path.open("a", encoding="utf-8", errors="replace", newline="") as stream:
            csv.writer(stream, quoting=csv.QUOTE_ALL).writerows(self._pending)
        self._pending = []


def _error(fault: Fault, place: str, text: str) -> InputError:
    shown = text[:200].replace("\n", "\\n") + ("…" if len(text) > 200 else "")
    skip = "Fix it, or add --skip-bad to {} (--rejects FILE lists them). "
    remedy = {
        Damage.VALUE: skip.format("treat such values as missing"),
        Damage.ROW: skip.format("leave such rows out"),
        Damage.FILE: "",
    }[fault.damage]
    message = f"{place}: {fault.reason}\n  {shown}\n{remedy}{fault.advice}".rstrip()
    return BadValueError(message, fault.column) if fault.column else InputError(message)


def account_of(engine: Engine, files: Sequence[str], logs: Sequence[FaultLog]) -> Account:
    """The rejects come in the order of `files`, and then by line."""
    account = Account(
        sum(log.bad_rows for log in logs),
        sum(log.bad_values for log in logs),
        sum(log.repeated_headers for log in logs),
    )
    filled = [log for log in logs if log.bad_rows or log.bad_values]
    if not filled:
        return account
    for log in filled:
        log.flush()
    positions = {name: position for position, name in enumerate(files)}
    rejects = render(
        "read/rejects",
        paths=file_list(str(log.path) for log in filled),
        positions=[positions[log.file] for log in filled],
    )
    return replace(account, rejected=(pack(engine, rejects),))
