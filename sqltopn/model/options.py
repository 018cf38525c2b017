"""Define and check the settings of a request: which files, how to read them, how to run a job."""

import io
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from enum import StrEnum
from pathlib import Path
from typing import Any, NamedTuple, Protocol, runtime_checkable

from sqltopn.errors import OutputError, UsageError
from sqltopn.model.schema import Kind

MOST_SPLITS, MOST_KEPT = 100_000, 10**12
_MOST_SKIPPED_LINES = 10**9
_LONGEST_NGRAM = 20
_MOST_HEADER_ROWS = 20
_DELIMITERS = {"tab": "\t", "\\t": "\t", "space": " ", "\\x01": "\x01", "\\001": "\x01"}


@dataclass(frozen=True)
class ReadOptions:
    """How to read the files, and what to do with bad rows.

    The fields are named after the options. What is left unset is told from each file's start.
    """

    delimiter: str | None = None
    header: bool | None = None
    columns: Sequence[str] = ()
    skip_lines: int = 0
    decimal: str | None = None
    encoding: str = "utf-8"
    skip_bad: bool = False
    rejects: Path | None = None
    types: Mapping[str, str] = field(default_factory=dict, hash=False)
    dates: str | None = None
    quotes: bool | None = None
    escape: str | None = None
    keep_totals: bool = False
    sheet: str | None = None
    ngram: int = 1
    keep_case: bool = False
    stop_words: Sequence[str] = ()
    header_rows: int | None = None
    pad_rows: bool = False
    fill_down: Sequence[str] = ()
    pattern: str | None = None
    # The words that the files and languages of `stop_words` stand for, once they are read.
    stop_word_set: frozenset[str] = field(default=frozenset(), repr=False)

    def __post_init__(self) -> None:
        """Bring the forms that callers may use into one, and refuse values that make no sense."""
        if self.rejects is not None:
            object.__setattr__(self, "rejects", Path(self.rejects))
        lists = self.stop_words
        several = [lists] if isinstance(lists, str | os.PathLike) else lists
        object.__setattr__(self, "stop_words", tuple(map(os.fspath, several)))
        filled = self.fill_down
        object.__setattr__(self, "fill_down", (filled,) if isinstance(filled, str) else (*filled,))
        if self.header_rows is not None and not 1 <= self.header_rows <= _MOST_HEADER_ROWS:
            raise UsageError(f"--header-rows must be between 1 and {_MOST_HEADER_ROWS}")
        if self.header_rows and self.header is False:
            raise UsageError("give --header-rows or --no-header, not both")
        if not 1 <= self.ngram <= _LONGEST_NGRAM:
            raise UsageError(f"--ngram must be between 1 and {_LONGEST_NGRAM}")
        if self.columns and isinstance(self.columns, str):
            object.__setattr__(self, "columns", tuple(map(str.strip, self.columns.split(","))))
        mark = _DELIMITERS.get(self.delimiter or "", self.delimiter)
        object.__setattr__(self, "delimiter", mark)
        if mark is not None and (len(mark) != 1 or not mark.isascii() or mark in '"\r\n\0'):
            raise UsageError(f"--delimiter takes one ASCII character, tab or space, not {mark!r}")
        if self.decimal not in (None, ".", ","):
            raise UsageError(f"--decimal takes . or , but not {self.decimal!r}")
        for column, kind in self.types.items():
            if not re.fullmatch("text|number|date(:.+)?", kind):
                raise UsageError(
                    f"--type {column}= takes text, number, date or date:FORMAT, but not {kind!r}"
                )
        if self.dates not in (None, "dmy", "mdy", "ymd"):
            raise UsageError(f"--dates takes dmy, mdy or ymd, but not {self.dates!r}")
        if self.escape not in (None, "\\", '"'):
            raise UsageError(f"--escape takes a backslash or a quote, but not {self.escape!r}")
        if not 0 <= self.skip_lines <= _MOST_SKIPPED_LINES:
            raise UsageError(f"--skip-lines must be between 0 and {_MOST_SKIPPED_LINES:,}")
        try:
            io.TextIOWrapper(io.BytesIO(), self.encoding)
        except LookupError:
            raise UsageError(f"--encoding: no text encoding is called {self.encoding!r}") from None

    @property
    def given(self) -> dict[str, Any]:
        """Return the options that the user has set, by their names."""
        values = {own.name: getattr(self, own.name) for own in fields(self) if own.repr}
        usual = ReadOptions()
        return {name: value for name, value in values.items() if value != getattr(usual, name)}

    @property
    def word_name(self) -> str:
        """Return what a counted run of words is called: "word", or "2-gram" and so on."""
        return f"{self.ngram}-gram" if self.ngram > 1 else "word"

    @property
    def skipping(self) -> bool:
        """Tell whether bad rows are skipped, which --rejects implies."""
        return self.skip_bad or self.rejects is not None

    @property
    def without_rejects(self) -> "ReadOptions":
        """Return the same options for a further reading, which must not write --rejects again."""
        return replace(self, skip_bad=self.skipping, rejects=None)


def option_for(keyword: str, value: object) -> str:
    """Return the command line's option that gives a keyword of Python this value."""
    start = "--no-" if value is False else "--"
    return {"n": "-n", "types": "--type"}.get(keyword, start + keyword.replace("_", "-"))


@runtime_checkable
class DataFrame(Protocol):
    """A table of pandas, Polars or Arrow."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


Input = str | DataFrame


def inputs_of(given: Any) -> tuple[Input, ...]:
    """Flatten what the API takes as input: one path or data frame, or several."""
    if isinstance(given, str | os.PathLike):
        return (os.fspath(given),)
    if isinstance(given, DataFrame):
        return (given,)
    # A dict or bytes can be iterated, but is no list of inputs. A lazy frame has `collect`.
    if not isinstance(given, Iterable) or isinstance(given, Mapping | bytes):
        raise UsageError(
            f"a {type(given).__name__} is neither a path nor a pandas, Polars or Arrow table"
            + ("; call its collect()" if hasattr(given, "collect") else "")
        )
    return tuple(one for some in given for one in inputs_of(some))


def refuse_url(path: Path | None) -> None:
    """Refuse a URL as a place to write to.

    The message shows only its scheme, since the rest may hold a secret.
    """
    scheme = path.parts[0] if path and path.parts else ""
    if re.fullmatch(r"\w+:", scheme) and not os.path.isdir(scheme):
        raise OutputError(f"{scheme}//: sqltopn writes to local files, and not to a URL")


def cache_folder(given: str | os.PathLike[str] | None) -> Path | None:
    """Return the folder that --cache names, or None without that option.

    An empty name is refused. It may be a variable that is not set, and must not mean ".".
    """
    if given == "":
        raise UsageError("--cache is empty; it takes a folder")
    folder = None if given is None else Path(os.path.expanduser(given))
    refuse_url(folder)
    return folder


class Files(NamedTuple):
    """Paths as the user gave them. In Python, a data frame can stand for one."""

    kind: Kind
    paths: Sequence[Input]
    reading: ReadOptions = ReadOptions()


def add_table(tables: dict[str, Files], name: str, files: Files) -> None:
    """Put the files into `tables` under the name, after any that it has already."""
    if (earlier := tables.get(name)) and earlier.kind is not files.kind:
        raise UsageError(f"the table {name} clashes with the kind of that name; choose another")
    tables[name] = files._replace(paths=[*earlier.paths, *files.paths]) if earlier else files


class Strategy(StrEnum):
    """The ways in which a map-reduce job can find a ranking."""

    PLAIN = "plain"
    COMBINE = "combine"
    TPUT = "tput"
    LOCAL_TOP = "local-top"
    REFINE = "refine"
    SPACE_SAVING = "space-saving"
    COUNT_MIN = "count-min"
    ARTICLE = "article"
    # In a comparison, it stands for all of those that apply.
    ALL = "all"

    @property
    def exact(self) -> bool:
        return self in (Strategy.PLAIN, Strategy.COMBINE, Strategy.TPUT)


@dataclass(frozen=True)
class JobOptions:
    """How a map-reduce job is cut up, and where it runs."""

    split_size: int = 128 * 2**20
    reducers: int | None = None
    keep: int | None = None
    scheduler: str | None = None
    workers: int | None = None
    splits: int | None = None

    def __post_init__(self) -> None:
        for name in ("split_size", "reducers", "keep", "workers", "splits"):
            if (number := getattr(self, name)) is not None and number < 1:
                raise UsageError(f"--{name.replace('_', '-')} must be at least 1")
        if self.keep and self.keep > MOST_KEPT:
            raise UsageError(f"--keep must be at most {MOST_KEPT:,}")
        if self.splits and self.splits > MOST_SPLITS:
            raise UsageError(f"--splits must be at most {MOST_SPLITS:,}")
        if self.splits and self.split_size != JobOptions.split_size:
            raise UsageError("give --splits or --split-size, not both")
        if self.scheduler == "":
            raise UsageError("--scheduler is empty; it takes tcp://HOST:PORT")
        if self.scheduler and self.workers:
            raise UsageError(
                "give --scheduler to use a cluster or --workers to start one, not both"
            )

    @property
    def is_local(self) -> bool:
        """Tell whether the job runs in this process, and not on a Dask cluster."""
        return not self.scheduler and not self.workers
