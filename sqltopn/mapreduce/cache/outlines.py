"""What opening a file shows, as plain data, so that a later run need not open it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import BinaryIO, NamedTuple, NoReturn, Self, cast

from sqltopn.input.formats.base import Part
from sqltopn.input.stores.base import File, Fingerprint, Store
from sqltopn.input.stores.partitions import Partitions
from sqltopn.input.values.stored import Sort
from sqltopn.model.account import Skip
from sqltopn.model.options import ReadOptions
from sqltopn.model.schema import Schema
from sqltopn.runtime.engine import Engine


class Inner(NamedTuple):
    """A file that was taken out of the user's: a member of an archive, or a sheet."""

    name: str
    fingerprint: Fingerprint
    folders: Partitions
    is_packed: bool


class Outline(NamedTuple):
    """All that is asked of a part while the columns are matched and their types are chosen."""

    inner: Inner | None
    format_name: str
    advice_on_columns: str
    columns: tuple[str, ...]
    stored_types: tuple[str, ...]
    unreadable: dict[int, str]
    float_hints: tuple[tuple[bool, ...], ...]
    stored_sorts: tuple[Sort | None, ...]
    stored_mark: str
    usual_mark: str
    skipped_at_top: tuple[Skip, ...]
    header_may_be_data: bool
    may_have_more_columns: bool
    is_sparse: bool
    packed: bool
    size: int

    @classmethod
    def of(cls, part: Part, outer: File) -> "Outline":
        file, positions = part.file, range(len(part.columns))
        inner = Inner(file.name, file.fingerprint, file.folders, file.store.is_packed)
        return cls(
            None if file == outer else inner,
            part.format_name,
            part.advice_on_columns,
            part.columns,
            part.stored_types,
            dict(part.unreadable),
            tuple(tuple(sorted(part.float_hint(position))) for position in positions),
            tuple(map(part.stored_sort, positions)),
            part.stored_mark,
            part.usual_mark,
            part.skipped_at_top,
            part.header_may_be_data,
            part.may_have_more_columns,
            part.is_sparse,
            part.packed,
            part.size,
        )


@dataclass(frozen=True, kw_only=True)
class StandIn(Part):
    """A part that answers from its outline, and opens the file only when rows are wanted."""

    outline: Outline
    outer: File
    open_real: Callable[[], Part]
    # The same, with the columns that first show late in the file.
    complete: Callable[[], "StandIn"]

    def real(self) -> Part:
        """With its columns as they were matched with those of the other files."""
        return replace(self.open_real(), columns=self.columns, constants=self.constants)

    def sample(self, engine: Engine, positions: Sequence[int], rows: int) -> Self:
        return cast(Self, self.real().sample(engine, positions, rows))

    def with_all_columns(self, engine: Engine, schema: Schema, options: ReadOptions) -> Self:
        return cast(Self, self.complete())

    def float_hint(self, position: int) -> frozenset[bool]:
        return frozenset(self.outline.float_hints[position])

    def stored_sort(self, position: int) -> Sort | None:
        return self.outline.stored_sorts[position]

    @property
    def format_name(self) -> str:
        return self.outline.format_name

    @property
    def advice_on_columns(self) -> str:
        return self.outline.advice_on_columns

    @property
    def stored_mark(self) -> str:
        return self.outline.stored_mark

    @property
    def usual_mark(self) -> str:
        return self.outline.usual_mark

    @property
    def packed(self) -> bool:
        return self.outline.packed

    @property
    def size(self) -> int:
        return self.outline.size

    @staticmethod
    def _refuse(*_: object) -> NoReturn:
        raise TypeError("a stand-in is no format, and only its real part can be read")

    open = cells = _refuse  # type: ignore[assignment]


class _SparseStandIn(StandIn):
    is_sparse = True


def stand_in(
    outline: Outline, outer: File, open_real: Callable[[], Part], complete: Callable[[], StandIn]
) -> StandIn:
    return (_SparseStandIn if outline.is_sparse else StandIn)(
        file=_inner_file(outline.inner, outer) if outline.inner else outer,
        columns=outline.columns,
        stored_types=outline.stored_types,
        unreadable=outline.unreadable,
        skipped_at_top=outline.skipped_at_top,
        header_may_be_data=outline.header_may_be_data,
        may_have_more_columns=outline.may_have_more_columns,
        outline=outline,
        outer=outer,
        open_real=open_real,
        complete=complete,
    )


class _Unopened(Store):
    """Where an inner file is said to be. It is checked by its container, and never read."""

    def fingerprint(self, address: str) -> Fingerprint:
        raise TypeError(f"{address} was not taken out of its container")

    def open(self, address: str) -> BinaryIO:
        raise TypeError(f"{address} was not taken out of its container")


class _UnopenedMember(_Unopened):
    is_packed = True


def _inner_file(inner: Inner, outer: File) -> File:
    store = _UnopenedMember() if inner.is_packed else _Unopened()
    return File(
        inner.name,
        store,
        inner.name,
        inner.fingerprint,
        temporary=True,
        group=outer.group,
        folders=inner.folders,
        container=outer,
    )
