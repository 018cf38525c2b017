"""What the cache keeps of one file, as parts for the reader and as bytes for the disk.

An entry is three lines (its name, its file's address and its description, in JSON), then the
Parquet file of each part, then a checksum. Nothing in it is ever executed.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import IO, Any, BinaryIO, NamedTuple, Self

from zlib_ng.zlib_ng import crc32

from sqltopn.formats.base import Cells, Expectation, Part, Table
from sqltopn.formats.faults import Damage, Fault, FaultLog
from sqltopn.formats.parquet import select_cells
from sqltopn.model.account import Skip
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.partitions import Partition
from sqltopn.stores.base import File, Fingerprint
from sqltopn.stores.held import Held
from sqltopn.values.stored import Category, Storage
from sqltopn.values.text import Cleaning

# In an entry it stands for the file's name, which depends on how the user spells its path.
_NAME = "\0"
_PLAIN_FIELDS = "cleaning", "kept", "text_size", "row_count", "bad_rows", "repeated_headers"
_LONGEST_ADDRESS = 2**16
# What reading raises if the bytes are not those of an entry.
DAMAGE = (OSError, ValueError, TypeError, LookupError, RecursionError, OverflowError, MemoryError)


@dataclass(frozen=True, kw_only=True)
class CachedPart(Part):
    """The checked rows of one split, with the cells of the `kept` columns, and their account.

    The cells are in `copy`, as Parquet. The lines that gave no row are not: the other fields
    remember those, so that a run reports them just as if it had read the file.
    """

    is_cached = True

    copy: Held
    kept: tuple[int, ...]
    # The bytes that the rows have in the file.
    text_size: int
    # The line number, the reason and the text of each row that was left out as bad.
    bad_rows: Sequence[Sequence[Any]]
    # How many lines only repeated the header.
    repeated_headers: int
    # Other lines that were passed over with a notice, such as totals.
    skips: Sequence[Skip]
    # In a sample, the number of rows that it adds.
    limit: int = 0

    @classmethod
    def describe(cls, engine: Engine, file: File, expected: Expectation) -> None:
        """Describe nothing, since no file has this format."""

    def unpack(self, engine: Engine) -> Self:
        """Write the part's bytes to a file for DuckDB, once they are at a cluster's worker."""
        return replace(self, copy=Held(Partition(self.copy.content).path(engine)))

    def sample(self, engine: Engine, positions: Sequence[int], rows: int) -> Self:
        return replace(self.unpack(engine), limit=rows * len(positions))

    def survey(self, engine: Engine, log: FaultLog) -> Self:
        """Tell the log which lines were left out when the file itself was read.

        In other formats, a survey searches the bytes for such lines. Here that has been done.
        """
        for line, reason, text in self.bad_rows:
            log.add(Fault(Damage.ROW, reason), line, text)
        log.repeated_headers += self.repeated_headers
        log.skips += self.skips
        return self

    @classmethod
    def cells(cls, engine: Engine, parts: Sequence[Self], paths: Sequence[str]) -> Cells:
        cells = select_cells(paths, parts[0].kept, rows=None)
        if limit := sum(part.limit for part in parts):  # To read some rows of each takes longer.
            return Cells(f"{cells.rows}\nLIMIT {limit}")
        return cells

    @property
    def size(self) -> int:
        return self.text_size

    @property
    def path(self) -> str | None:
        return self.copy.local_path("")

    @property
    def positions(self) -> Sequence[int]:
        return self.kept


class Entry(NamedTuple):
    """The parts of a file that was cut by `split_size`, and what else its description has."""

    parts: Sequence[CachedPart]
    notices: Sequence[str]
    skipped: Sequence[str]
    split_size: int


def write_entry(stream: IO[bytes], name: str, address: str, outer: File, entry: Entry) -> None:
    """Write the entry of the user's file `outer`, without the name that this run knows it by."""

    def relative(text: str) -> str:
        return text.replace(outer.name, _NAME, 1) if text.startswith(outer.name) else text

    def plain(part: CachedPart) -> dict[str, Any]:
        file = part.file
        inside = file.container and [
            file.size,
            file.fingerprint.version,
            file.folders[len(outer.folders) :],
        ]
        table = part.table._replace(skips=(), notices=())
        return {
            "name": relative(file.name),
            "inside": inside,
            "table": table._asdict(),
            "top": [skip[1:] for skip in part.table.skips],
            "skips": [skip[1:] for skip in part.skips],
            "length": part.copy.size,
            "others": {name: getattr(part, name) for name in _PLAIN_FIELDS},
        }

    notices, skipped = (list(map(relative, texts)) for texts in (entry.notices, entry.skipped))
    description = [list(map(plain, entry.parts)), notices, skipped, entry.split_size]
    lines = "".join(json.dumps(line, default=list) + "\n" for line in (name, address, description))
    checksum = 0
    for content in chain([lines.encode()], (part.copy.read() for part in entry.parts)):
        stream.write(content)
        checksum = crc32(content, checksum)
    stream.write(checksum.to_bytes(4))


def address_in(stream: BinaryIO) -> str:
    """Read the address of an entry's file, which is "" unless that is on this machine."""
    stream.readline(_LONGEST_ADDRESS)
    return str(json.loads(stream.readline(_LONGEST_ADDRESS)))


def read_entry(engine: Engine, stream: BinaryIO, name: str, outer: File) -> Entry:
    """Read an entry. Its parts are copied, so that it may be deleted during the run."""
    lines = [stream.readline() for _ in range(3)]
    checksum = crc32(b"".join(lines))
    own_name, _, (plain_parts, notices, skipped, split_size) = map(json.loads, lines)
    parts = []
    for plain in plain_parts:
        path, content = engine.scratch.new_path(), stream.read(plain["length"])
        path.write_bytes(content)
        checksum = crc32(content, checksum)
        parts.append(_part_from(plain, outer, Held(path)))
    if own_name != name or stream.read(5) != checksum.to_bytes(4):
        raise ValueError("the entry has another name or checksum")
    named = ([text.replace(_NAME, outer.name, 1) for text in texts] for texts in (notices, skipped))
    return Entry(parts, next(named), next(named), split_size)


def _part_from(plain: dict[str, Any], outer: File, copy: Held) -> CachedPart:
    """Make a part of its description in JSON, which has lists in place of tuples and sets."""
    file, name = outer, plain["name"].replace(_NAME, outer.name, 1)
    if plain["inside"]:
        size, version, folders = plain["inside"]
        folders = outer.folders + tuple(map(tuple, folders))
        fingerprint = Fingerprint(size, version)
        file = replace(outer, name=name, fingerprint=fingerprint, folders=folders, container=outer)
    fields: dict[str, Any] = {
        key: tuple(v) if isinstance(v, list) else v for key, v in plain["table"].items()
    }
    storage = tuple(
        own._replace(
            categories=frozenset(map(Category, own.categories)),
            point_zero=frozenset(own.point_zero),
        )
        for own in map(Storage._make, fields["storage"])
    )
    at_top = tuple(Skip(name, *skip) for skip in plain["top"])
    others = plain["others"]
    return CachedPart(
        file=file,
        table=Table(**fields)._replace(storage=storage, skips=at_top),
        copy=copy,
        skips=[Skip(name, *skip) for skip in plain["skips"]],
        **others | {"kept": tuple(others["kept"]), "cleaning": Cleaning(others["cleaning"])},
    )
