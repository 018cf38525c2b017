"""Files that are written to during a run, as logs are.

One that only grows counts up to the last line end that it had when it was found. If a scan may have
read further, the file is described again, which pins it to that length, and the work starts again.
"""

from collections.abc import Iterable, Sequence

from sqltopn.errors import InputError
from sqltopn.formats.base import Part
from sqltopn.formats.text_part import TextPart
from sqltopn.model.account import Account
from sqltopn.stores.base import changed, check_unchanged
from sqltopn.stores.disk import has_grown
from sqltopn.values.trouble import Cause, Trouble


def grown_parts(parts: Sequence[Part]) -> list[Part]:
    """List the parts whose files have grown. Any other change is an error."""
    files = dict.fromkeys(part.file.outermost for part in parts)
    check_unchanged(file for file in files if file.seal is None)
    grown = set()
    for file in (file for file in files if file.seal is not None):
        try:
            file.store.check_unchanged([file])
        except InputError:
            if not has_grown(file):
                raise
            grown.add(file)
    return [part for part in parts if part.file.outermost in grown] if grown else []


def require_bounded(grown: Iterable[Part]) -> None:
    """Start again if a scan, passed or failed, may have read what these parts have gained."""
    if names := [part.file.name for part in grown if not _is_bounded(part)]:
        raise Trouble(Cause.MUST_REOPEN, files=names)


def require_no_half_line(parts: Sequence[Part]) -> None:
    """Start again after a failure, if it may come of a line that was being written."""
    require_bounded(part for part in parts if has_grown(part.file.outermost))


def account_of_growth(grown: Sequence[Part]) -> Account:
    """Note the files that grew, after the work. Stop if it has counted an unfinished line."""
    for part in grown:
        if not _has_whole_lines(part):
            raise changed(part.file.name)
    notice = "{} grew during the run; only the lines that it had at the start are counted"
    names = dict.fromkeys(part.file.name for part in grown)
    return Account(other_notices=tuple(map(notice.format, names)))


def _is_bounded(part: Part) -> bool:
    """Tell whether a scan stops at the part's end.

    DuckDB reads a file to its end, and so does a copy. A pipe gives only the part's span.
    """
    is_piped = isinstance(part, TextPart) and not (part.path or part.span.file.temporary)
    return (part.file.is_pinned or is_piped or part.is_cached) and _has_whole_lines(part)


def _has_whole_lines(part: Part) -> bool:
    file = part.file.outermost
    return part.file.is_pinned or not file.size or file.read(file.size - 1, file.size) == b"\n"
