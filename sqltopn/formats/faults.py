"""Log bad rows and bad values: stop at the first, or count and list them all."""

import csv
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from sqltopn.errors import BadValueError, InputError, shell_word
from sqltopn.model.account import Account, Loss, Skip
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.partitions import pack
from sqltopn.runtime.scratch import Scratch
from sqltopn.runtime.sql import file_list, render
from sqltopn.stores.base import File
from sqltopn.values.advice import on_unread_notation
from sqltopn.values.base import ValueType
from sqltopn.values.columns import Column

_BATCH = 4096


class SeveralTables(InputError):
    """The user must choose one of the `tables`, each of which is some files or a FILE[NAME].

    There are none if they cannot be picked.
    """

    def __init__(self, message: str, tables: Sequence[Sequence[File]] = ()) -> None:
        super().__init__(message)
        self.tables = tables


class Damage(Enum):
    """How much of the input a fault spoils."""

    VALUE = auto()  # The row counts, with this cell missing.
    ROW = auto()
    FILE = auto()  # Nothing after it can be trusted, so it cannot be skipped.


class Fault(NamedTuple):
    """What is wrong with a row, or with its value in a `column`.

    The message of a stop suggests --skip-bad, and adds the `hint`. Where skipping would be wrong,
    a fault brings `advice`, which is shown in place of both.
    """

    damage: Damage
    reason: str
    hint: str = ""
    column: str = ""
    advice: str = ""


def bad_count(name: str, kind: ValueType, text: str) -> Fault:
    """Return the fault for a bad cell in a list's column of counts, which spoils its row."""
    return Fault(Damage.ROW, kind.complaint(name, text))


def bad_value(column: Column, kind: ValueType, text: str) -> Fault:
    """Return the fault for a cell that does not fit its type, with advice for its column."""
    name, advice = column.name, on_unread_notation(column, kind, text)
    as_text = f"If {name} is a column of text, add --type {shell_word(f'{name}=text')}."
    hint = as_text if kind.may_be_text else ""
    if column.date_format:
        advice = advice or "If the format is right for the other cells, add --skip-bad."
    elif not column.is_mostly("number") and not column.is_mostly("date"):
        advice = advice or f"Most cells of {name} are neither numbers nor dates."
    return Fault(
        Damage.VALUE, kind.complaint(name, text), hint, name, advice and f"{advice}\n{hint}"
    )


@dataclass
class FaultLog:
    """The faults of one part, in order. Unless it is `skipping`, the first one raises."""

    file: str
    skipping: bool
    scratch: Scratch
    diagnosis: str = ""
    # Whether skipped faults are listed, and not only counted.
    is_listing: bool = False
    # A sample cannot tell a fault's line, so it leaves even the worst to the full read.
    is_sample: bool = False
    # The line of each bad row.
    bad_lines: list[int] = field(default_factory=list)
    bad_values: int = 0
    repeated_headers: int = 0
    skips: list[Skip] = field(default_factory=list)
    # The file, line, reason and text of each listed fault that is not yet written.
    _pending: list[tuple[str, int, str, str]] = field(default_factory=list, init=False)

    @cached_property
    def path(self) -> Path:
        """Return the scratch file in which the faults are listed."""
        return self.scratch.new_path()

    @classmethod
    def of_sample(cls, engine: Engine) -> "FaultLog":
        """Return a log that never stops the run."""
        return cls("", True, engine.scratch, is_sample=True)

    @property
    def bad_rows(self) -> int:
        return len(self.bad_lines)

    @property
    def has_faults(self) -> bool:
        return bool(self.bad_rows or self.bad_values)

    @property
    def needs_places(self) -> bool:
        """Tell whether each fault's line must be found, for a message or for --rejects."""
        return self.is_listing or not self.skipping

    def add(self, fault: Fault, line: int, text: str) -> None:
        """Raise the fault, or count and list it if it is to be skipped."""
        text = text.rstrip("\r\n")
        if not self.is_sample and (not self.skipping or fault.damage is Damage.FILE):
            if fault.damage is Damage.ROW and self.diagnosis and not fault.advice:
                fault = fault._replace(advice=f"{self.diagnosis}\n{fault.hint}")
            raise _error(fault, f"{self.file}:{line}", text)
        if fault.damage is Damage.ROW:
            self.bad_lines.append(line)
        elif fault.damage is Damage.VALUE:
            self.bad_values += 1
        if self.is_listing:
            self._pending.append((self.file, line, fault.reason, text))
        if len(self._pending) == _BATCH:
            self.flush()

    def flush(self) -> None:
        """Append the faults that are waiting to the scratch file."""
        with self.path.open("a", encoding="utf-8", errors="replace", newline="") as stream:
            csv.writer(stream, quoting=csv.QUOTE_ALL).writerows(self._pending)
        self._pending = []


def _error(fault: Fault, place: str, text: str) -> InputError:
    """Word the error for a fault: its place and reason, the row's text, and what to do."""
    shown = text[:200].replace("\n", "\\n") + ("…" if len(text) > 200 else "")
    skip = "Fix it, or add --skip-bad to {} (--rejects FILE lists them)."
    remedy = {
        Damage.VALUE: skip.format("treat such values as missing"),
        Damage.ROW: skip.format("leave such rows out"),
        Damage.FILE: "",
    }[fault.damage]
    advice = fault.advice or f"{remedy}\n{fault.hint}"
    message = f"{place}: {fault.reason}\n  {shown}\n{advice.strip()}".rstrip()
    return BadValueError(message, fault.column) if fault.column else InputError(message)


def account_of(engine: Engine, good_rows: Mapping[str, int], logs: Sequence[FaultLog]) -> Account:
    """Add up the logs, and gather the faults that they list for --rejects.

    `good_rows` has the count of each faulty file, in the order that their rejects are to have.
    """
    losses = [Loss(file, count, 0, 0) for file, count in good_rows.items()]
    losses += [Loss(log.file, 0, log.bad_rows, log.bad_values) for log in logs if log.has_faults]
    account = Account(
        repeated_headers=sum(log.repeated_headers for log in logs),
        skips=tuple(skip for log in logs for skip in log.skips),
        losses=tuple(losses),
    )
    filled = [log for log in logs if log.has_faults and log.is_listing]
    if not filled:
        return account
    for log in filled:
        log.flush()
    positions = {name: position for position, name in enumerate(good_rows)}
    rejects = render(
        "read/rejects",
        paths=file_list(str(log.path) for log in filled),
        positions=[positions[log.file] for log in filled],
    )
    return replace(account, rejected=(pack(engine, rejects),))
