"""A dataset together with its lookups, whose columns it shows beside its own."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

from sqltopn.formats.base import Part
from sqltopn.model.account import Account
from sqltopn.reader.dataset import Dataset, find_column
from sqltopn.stores.held import Held
from sqltopn.values.fields import FILE, Field
from sqltopn.values.stored import Category


class LookupRows(NamedTuple):
    """Parquet with one row for each `key`, and each of the fields under its `value_name`."""

    fields: tuple[Field, ...]
    copy: Held
    # Whether 7.0 is the same key as 7.
    drops_point_zero: bool


def value_name(position: int) -> str:
    return f"value_{position + 1}"


@dataclass
class Join:
    """One lookup, and how its rows are matched with ours. Messages use its `title`.

    It keeps what `rows.py` has read of the lookup, so that work which starts again need not wait.
    """

    lookup: Dataset
    title: str
    name: str
    ignores_case: bool
    # For each column that it adds, the name in the lookup itself.
    names: Mapping[str, str] = field(default_factory=dict)
    ours: Field = FILE
    theirs: Field = FILE
    # What the keys are compared as, if a file stores them as such, or the user says so.
    spelled_as: Category | None = None
    # Once it is read: its rows, and the account of its files.
    rows: LookupRows | None = None
    account: Account = Account()

    def their_fields(self, fields: Sequence[Field]) -> dict[str, Field]:
        """Return what its own files must give for these: the key as `written`, and the values."""
        own = (wanted._replace(column=self.names[wanted.column]) for wanted in fields)
        return {"written": self.theirs} | {value_name(at): f for at, f in enumerate(own)}


@dataclass(frozen=True)
class JoinedDataset(Dataset):
    """A dataset whose `columns` include those that its lookups add, if it has any."""

    joins: tuple[Join, ...] = ()

    @classmethod
    def of(cls, own: Dataset, joins: Sequence[Join]) -> Self:
        """Add the lookups' columns, with the types that are known of them by now."""
        added = {
            name: join.lookup[theirs]._replace(name=name)
            for join in joins
            for name, theirs in join.names.items()
        }
        return cls(
            own.schema,
            own.options,
            own.parts,
            {**own.columns, **added},
            own.account,
            own.notations,
            joins=tuple(joins),
        )

    @property
    def own(self) -> Dataset:
        """The dataset without its lookups, as the reader takes it."""
        columns = {name: self[name] for name in self.columns if not self.join_of(name)}
        return Dataset(self.schema, self.options, self.parts, columns, self.account, self.notations)

    def join_of(self, column: str) -> Join | None:
        """Return the lookup that adds a column, or None for one of the dataset's own."""
        return next((join for join in self.joins if column in join.names), None)

    def columns_to_read(self, columns: Iterable[str]) -> list[str]:
        """List the columns that its own files must give for these, among them the lookups' keys."""
        with_keys = [*columns, *(join.ours.column for join in self.joins)]
        return [name for name in dict.fromkeys(with_keys) if not self.join_of(name)]

    def only(self, parts: Sequence[Part]) -> Self:
        """Keep these parts, for a task. Of a lookup, that needs only the stored rows."""
        joins = (replace(j, lookup=j.lookup.only(()), account=Account()) for j in self.joins)
        return replace(super().only(parts), joins=tuple(joins))

    def find(self, name: str) -> str | None:
        return super().find(name) or self._in_a_lookup(name)

    def nearest(self, name: str) -> str | None:
        return self._in_a_lookup(name) or super().nearest(name)

    def _in_a_lookup(self, name: str) -> str | None:
        """Find a column by its full name: products.kind is kind, even if no other is so called."""
        full = {f"{j.name}.{own}": added for j in self.joins for added, own in j.names.items()}
        return full.get(find_column(self.schema, full, name) or "")

    def require(self, columns: Iterable[str]) -> None:
        """Check its own files. A lookup's are checked when it is read."""
        super().require(self.columns_to_read(columns))


def with_accounts_of(joins: Sequence[Join], account: Account) -> Account:
    """Add what was left out of the lookups to an account."""
    return sum((join.account for join in joins), account)
