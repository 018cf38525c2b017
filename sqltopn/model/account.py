"""What became of the lines that were not counted."""

from dataclasses import dataclass

from sqltopn.model.numbers import plural
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.parcels import Parcel, unpack
from sqltopn.runtime.relation import Relation

_NO_REJECTS = "SELECT '' AS file, 0::BIGINT AS line, '' AS reason, '' AS text WHERE false"


@dataclass(frozen=True)
class Account:
    """The accounts of parts add up to the account of the whole."""

    bad_rows: int = 0
    bad_values: int = 0
    repeated_headers: int = 0
    remarks: tuple[str, ...] = ()
    rejected: tuple[Parcel, ...] = ()

    def __add__(self, later: "Account") -> "Account":
        return Account(
            self.bad_rows + later.bad_rows,
            self.bad_values + later.bad_values,
            self.repeated_headers + later.repeated_headers,
            tuple(dict.fromkeys(self.remarks + later.remarks)),
            self.rejected + later.rejected,
        )

    @property
    def notices(self) -> tuple[str, ...]:
        notices = list(self.remarks)
        if self.repeated_headers:
            notices.append(f"skipped {plural(self.repeated_headers, 'repeated header line')}")
        if self.bad_rows or self.bad_values:
            rows, values = plural(self.bad_rows, "bad row"), plural(self.bad_values, "bad value")
            notices.append(f"skipped {rows}; treated {values} as missing")
        return tuple(notices)

    def rejects(self, engine: Engine) -> Relation:
        """The file, line, reason and text of each bad row and value."""
        sql = f"FROM {unpack(engine, self.rejected)}" if self.rejected else _NO_REJECTS
        return Relation(engine, sql)
