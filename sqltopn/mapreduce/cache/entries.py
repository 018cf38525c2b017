"""What is kept of one file for one question, and its bytes.

They are blocks, each with its length before it: the file's address, the entry as JSON, and its
parcels. A checksum of them and of the entry's name ends it. Nothing in it is ever executed.
"""

import json
import struct
from collections.abc import Callable, Iterator, Mapping
from dataclasses import fields, is_dataclass
from decimal import Decimal
from hashlib import sha256
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from sqltopn.input.stores.base import CHUNK, Fingerprint
from sqltopn.input.values.base import Seen
from sqltopn.input.values.census import Findings
from sqltopn.input.values.stored import Sort
from sqltopn.mapreduce.cache.outlines import Inner, Outline
from sqltopn.mapreduce.stages import Mapped, SplitReport
from sqltopn.model.account import Account, Loss, Skip
from sqltopn.model.results import Coverage
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.parcels import Parcel

_LENGTH = struct.Struct("<Q")
_LONGEST_ADDRESS = 2**16


class Entry(NamedTuple):
    """`completed` has the outlines of those parts whose late columns were looked for.

    `sampled` and `counted` have what a sample and a census found in each column. They hold while
    `columns_key` does, and the `splits` while `map_key` does too.
    """

    outlines: tuple[Outline, ...]
    remarks: tuple[str, ...]
    skipped: tuple[str, ...]
    completed: dict[int, Outline]
    columns_key: str
    sampled: Mapping[str, tuple[Findings, ...]]
    counted: dict[str, tuple[Findings, ...]]
    map_key: str
    splits: tuple[Mapped, ...]
    # The advice that they were mapped with, which spares the next file a sample.
    late: tuple[str, ...] = ()


class Damaged(Exception):
    """These bytes are not the entry that their name promises."""


# In JSON, each is an object with one key, the type's name, and the arguments that make it.
_RECORDS = Entry, Outline, Inner, Fingerprint, Seen, Mapped, SplitReport, Coverage, Account
_MAKERS: dict[str, Callable[..., Any]] = {
    **{kind.__name__: kind for kind in (*_RECORDS, Loss, Skip, Sort, Decimal)},
    "tuple": lambda *items: items,
    "dict": lambda *items: dict(zip(items[::2], items[1::2], strict=True)),
}


def write_entry(engine: Engine, stream: BinaryIO, name: str, address: str, entry: Entry) -> None:
    parcels: list[Parcel] = []
    document = json.dumps(_plain(entry, parcels), separators=(",", ":"))
    checksum = sha256(name.encode())

    def write(chunk: bytes) -> None:
        engine.check()
        checksum.update(chunk)
        stream.write(chunk)

    texts = address.encode(errors="surrogateescape"), document.encode()
    for block in (*texts, *(parcel.content for parcel in parcels)):
        with BytesIO(block) if isinstance(block, bytes) else block.open("rb") as source:
            write(_LENGTH.pack(source.seek(0, 2)))
            source.seek(0)
            while chunk := source.read(CHUNK):
                write(chunk)
    stream.write(checksum.digest())


def read_entry(engine: Engine, stream: BinaryIO, name: str) -> Entry:
    """Its parcels are copied to the scratch folder, so it no longer matters what befalls it."""
    checksum, paths = sha256(name.encode()), list[Path]()
    end = stream.seek(0, 2) - checksum.digest_size
    stream.seek(0)

    def take(size: int) -> bytes:
        engine.check()
        if stream.tell() + size > end or len(chunk := stream.read(size)) < size:
            raise Damaged
        checksum.update(chunk)
        return chunk

    def block() -> Iterator[bytes]:
        (size,) = _LENGTH.unpack(take(_LENGTH.size))
        return (take(min(CHUNK, size - start)) for start in range(0, size, CHUNK))

    _, document = b"".join(block()), b"".join(block())
    while stream.tell() < end:
        paths.append(engine.scratch.new_path())
        with paths[-1].open("wb") as copy:
            copy.writelines(block())
    if stream.read() != checksum.digest():
        raise Damaged
    return _decoded(document, paths)


def address_in(stream: BinaryIO) -> str:
    """It is not checked, so it can only serve to tell whether to remove the entry."""
    (size,) = _LENGTH.unpack(stream.read(_LENGTH.size).ljust(_LENGTH.size))
    return stream.read(min(size, _LONGEST_ADDRESS)).decode(errors="surrogateescape")


def _plain(value: Any, parcels: list[Parcel]) -> Any:
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, Parcel):
        parcels.append(value)
        return {"Parcel": [len(parcels) - 1]}
    if isinstance(value, Decimal):
        items: Any = [str(value)]
    elif isinstance(value, Sort):
        items = [value.value]
    elif isinstance(value, dict):
        items = [item for pair in value.items() for item in pair]
    elif is_dataclass(value):
        items = [getattr(value, field.name) for field in fields(value)]
    else:
        items = value
    if (kind := type(value).__name__) not in _MAKERS:
        raise TypeError(f"an entry cannot hold a {kind}")
    return {kind: [_plain(item, parcels) for item in items]}


def _decoded(document: bytes, paths: list[Path]) -> Entry:
    makers = _MAKERS | {"Parcel": lambda index: Parcel(paths[index])}

    def make(pairs: list[tuple[str, Any]]) -> Any:
        ((kind, items),) = pairs
        return makers[kind](*items)

    try:
        entry = json.loads(document, object_pairs_hook=make)
    except (ValueError, TypeError, LookupError, ArithmeticError, RecursionError):
        raise Damaged from None
    if not isinstance(entry, Entry):
        raise Damaged
    return entry
