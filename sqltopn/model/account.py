"""Keep account of the input that was skipped, bad or unmatched, and word the notices about it.

Wherever a notice is made, it is a fact that names no option. Advice may follow after a semicolon,
as in "...; --ties keeps every tied key". Pages, pictures and workbooks show only the fact.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sqltopn.errors import InputError
from sqltopn.model.numbers import percent, plural
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.partitions import Partition, unpack
from sqltopn.runtime.relation import Relation

_NO_REJECTS = "SELECT '' AS file, 0::BIGINT AS line, '' AS reason, '' AS text WHERE false"
_MOST_FILES_NAMED = 5
MOST_EXAMPLES = 3


class Skip(NamedTuple):
    """Lines of a file that are no data, such as titles or totals.

    One notice speaks for all files that have one `kind` of them. `what` describes them in it.
    """

    file: str
    kind: str
    what: str
    # If they are many, their number. Those of all files are added up, and `what` follows that.
    lines: int = 0
    # A text of these lines. The notice lists the first few that differ.
    example: str = ""


class Loss(NamedTuple):
    """The numbers of good rows, bad rows and bad values in some part of a file."""

    file: str
    good_rows: int
    bad_rows: int
    bad_values: int


class Unmatched(NamedTuple):
    """The rows of some part that found no match in one lookup.

    `name` identifies the lookup and `title` is what the notice calls it. `keys` are the smallest
    values of `column` without a match, with "" for a missing one.
    """

    name: str
    title: str
    column: str
    rows: int
    keys: tuple[str, ...]


@dataclass(frozen=True)
class Account:
    """All that reading passed over. The accounts of parts add up to that of the whole."""

    repeated_headers: int = 0
    # The number of cells such as NA, which were read as missing.
    missing: int = 0
    other_notices: tuple[str, ...] = ()
    skips: tuple[Skip, ...] = ()
    losses: tuple[Loss, ...] = ()
    # The bad rows and values themselves, for --rejects.
    rejected: tuple[Partition, ...] = ()
    unmatched: tuple[Unmatched, ...] = ()

    def __add__(self, later: "Account") -> "Account":
        return Account(
            self.repeated_headers + later.repeated_headers,
            self.missing + later.missing,
            tuple(dict.fromkeys(self.other_notices + later.other_notices)),
            self.skips + later.skips,
            self.losses + later.losses,
            self.rejected + later.rejected,
            self.unmatched + later.unmatched,
        )

    @property
    def bad_rows(self) -> int:
        return sum(loss.bad_rows for loss in self.losses)

    @property
    def bad_values(self) -> int:
        return sum(loss.bad_values for loss in self.losses)

    @property
    def notices(self) -> tuple[str, ...]:
        """Return a sentence for the user about each sort of thing that was passed over."""
        by_kind: dict[str, list[Skip]] = {}
        # Totals come last, whether the files were read together or one by one.
        for skip in sorted(self.skips, key=lambda skip: skip.kind == "totals"):
            by_kind.setdefault(skip.kind, []).append(skip)
        notices = [
            f"{first_and_others([skip.file for skip in skips])}: skipped {_describe_skips(skips)}"
            for skips in by_kind.values()
        ]
        if self.repeated_headers:
            notices.append(f"skipped {plural(self.repeated_headers, 'repeated header line')}")
        if self.missing:
            notices.append(f"read {plural(self.missing, 'cell')} such as NA or - as missing")
        lost = []
        if self.bad_rows:
            lost.append(f"skipped {plural(self.bad_rows, 'bad row')}")
        if self.bad_values:
            lost.append(f"treated {plural(self.bad_values, 'bad value')} as missing")
        if lost:
            notices.append(f"{'; '.join(lost)}: {self._losses_by_file}")
        return (*notices, *self.other_notices, *self._unmatched_notices())

    def _unmatched_notices(self) -> Iterator[str]:
        """Say for each lookup how many rows had no match, with a few of their keys."""
        for name, title, column in dict.fromkeys(
            (u.name, u.title, u.column) for u in self.unmatched
        ):
            own = [some for some in self.unmatched if some.name == name]
            keys = sorted({key for some in own for key in some.keys})
            shown = ", ".join(key[:60] or "missing" for key in keys[:MOST_EXAMPLES])
            if rows := sum(some.rows for some in own):
                more = " and others" if len(keys) > MOST_EXAMPLES else ""
                yield f"{title} has no match for {plural(rows, 'row')} ({column} {shown}{more})"

    @property
    def _losses_by_file(self) -> str:
        """Say how much of each file was bad, starting with those that lost the largest share."""
        rows, bad = Counter[str](), Counter[str]()
        for loss in self.losses:
            rows[loss.file] += loss.good_rows + loss.bad_rows
            bad[loss.file] += loss.bad_rows + loss.bad_values
        shares = {file: min(count / max(rows[file], 1), 1) for file, count in bad.items() if count}
        worst = sorted(shares, key=shares.__getitem__, reverse=True)
        named = (
            f"{bad[file]:,} in {plural(rows[file], 'row')} of {file} ({percent(shares[file])})"
            for file in worst[:_MOST_FILES_NAMED]
        )
        others = len(worst) - _MOST_FILES_NAMED
        return ", ".join(named) + (f", and more in {plural(others, 'file')}" if others > 0 else "")

    def require_rows(self, good_rows: int) -> None:
        """Raise an InputError if skipping the bad rows has left none."""
        if self.bad_rows and not good_rows:
            raise InputError(
                f"no row is left, since all are bad: {self._losses_by_file}.\n"
                "Without --skip-bad, the error says what is wrong with the first."
            )

    def rejects(self, engine: Engine) -> Relation:
        """Return the file, line, reason and text of each bad row and value."""
        sql = f"FROM {unpack(engine, self.rejected)}" if self.rejected else _NO_REJECTS
        return Relation(engine, sql)


def _describe_skips(skips: list[Skip]) -> str:
    """Say what skips of one kind were, with their number of lines and a few examples."""
    lines = sum(skip.lines for skip in skips)
    what = f"{plural(lines, 'line')} {skips[0].what}" if lines else skips[0].what
    examples = list(dict.fromkeys(skip.example for skip in skips if skip.example))
    if len(examples) > MOST_EXAMPLES:
        examples[MOST_EXAMPLES:] = ["…"]
    return f"{what} ({'; '.join(examples)})" if examples else what


def first_and_others(files: Sequence[str]) -> str:
    """Name some files briefly, as in "a.csv and 2 other files"."""
    others = len(set(files)) - 1
    return files[0] + (f" and {plural(others, 'other file')}" if others else "")
