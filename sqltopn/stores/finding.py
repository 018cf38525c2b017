"""Find the files that a user's paths, globs, URLs and data frames stand for."""

import os
import re
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from sqltopn.errors import InputError, missing_extra
from sqltopn.model.options import Input
from sqltopn.runtime.engine import Engine
from sqltopn.stores.base import File, NotFound
from sqltopn.stores.disk import files_on_disk
from sqltopn.stores.folders import Finding, Listing
from sqltopn.stores.frames import frame_file
from sqltopn.stores.picks import each_once, find_picked, split_pick
from sqltopn.stores.trees import ListedTree

_IN_A_ZIP = re.compile(r"(?is)(.*?\.zip)/+([^/].*)")
# It captures a URL up to its query, and the rest.
_ON_THE_WEB = re.compile(r"(?is)(https?://[^?#]*)(.*)")
_MOST_NAMED = 5
_OPENED_AHEAD = 64


def is_url(path: str) -> bool:
    return re.match(r"[A-Za-z][\w+:-]*://", path) is not None


def _found(engine: Engine, path: str, finding: Finding) -> list[File]:
    """Find a path's files on the disk or a server. What reads URLs is loaded only for one."""
    if not is_url(path):
        return list(files_on_disk(engine, path, finding))
    try:
        from sqltopn.stores.remote.finding import files_at_url
    except ImportError as error:
        raise InputError(missing_extra("A URL", f"fsspec ({error})", "remote")) from None
    return list(files_at_url(engine, path, finding))


def find_files(engine: Engine, paths: Sequence[Input]) -> tuple[tuple[File, ...], tuple[str, ...]]:
    """Give each file once, in the order of the paths and then by name, and notices for the user."""
    if not paths:
        raise InputError("no paths were given")
    finding, files = Finding(has_one_path=len(paths) == 1), list[File]()
    for number, path in enumerate(paths, 1):
        if isinstance(path, str):
            files += _files_at(engine, path, finding)
        else:
            files.append(frame_file(path, f"frame {number}" if len(paths) > 1 else "frame"))
    files = _with_archives_once(each_once(files))
    names = {file.whole_name for file in files}
    return tuple(files), notices_on([name for name in finding.skipped if name not in names])


def _files_at(engine: Engine, given: str, finding: Finding) -> list[File]:
    """Find the files of one path, which may lead into a zip archive or end in a [NAME].

    On the web, a query belongs to the file that is fetched, whatever is taken out of that.
    """
    path, query = given, ""
    if on_the_web := _ON_THE_WEB.fullmatch(given):
        path, query = on_the_web.groups()
        # A [NAME] at the end is a pick, unless it is the value of a parameter.
        if (pick := split_pick(query)[1]) and not query.endswith(f"=[{pick}]"):
            path, query = f"{path}[{pick}]", split_pick(query)[0]

    def find(path: str) -> list[File]:
        return _found(engine, path + query, finding)

    if (inside := _IN_A_ZIP.fullmatch(path)) and not os.path.isdir(inside[1]):
        return [replace(archive, only=(inside[2],)) for archive in find(inside[1])]
    whole, pick = split_pick(path)
    if on_the_web and pick and whole.count("/") > 2:
        # A server may answer to any name, so below a host the pick is tried first.
        with suppress(NotFound):
            return [file.picking(pick) for file in find(whole)]
        return find(path)
    return find_picked(path, find)


def _with_archives_once(files: list[File]) -> list[File]:
    """Merge the paths that lead into one archive, so that it gives each member once."""
    wanted: dict[str, list[str]] = {file.address: [] for file in files if file.only}
    merged: dict[Hashable, File] = {}
    for at, file in enumerate(files):
        if (paths := wanted.get(file.address)) is None:
            merged[at] = file
        else:
            paths += file.only or [f"*[{file.pick}]" if file.pick else "*"]
            merged[file.address] = replace(file, name=file.whole_name, pick=None, only=tuple(paths))
    return list(merged.values())


def find_members(archive: File, members: Sequence[File], skipped: list[str]) -> list[File]:
    """Choose the members that are wanted of an archive, by the rules for the files in a folder.

    The address of each is its path inside. Hidden ones that could be data are added to `skipped`.
    """
    tree = ListedTree(archive.whole_name.rstrip("/") + "/")
    paths = Counter(tree.root + _inside(member.address) for member in members)
    for member in members:
        tree.add(tree.root, _inside(member.address), member)
    finding = Finding(has_one_path=len(archive.only) == 1)

    def find(wanted: str) -> list[File]:
        slash = "/" if wanted.endswith("/") else ""
        listing = Listing(tree, tree.root + _inside(wanted) + slash)
        listing.require_safe_files(finding)
        if twice := next((path for path in listing.files if paths[path] > 1), None):
            raise InputError(f"{twice}: two members have this name, and one may be a copy")
        return [tree.files[path] for path in listing.files]

    found = [file for wanted in archive.only or [""] for file in find_picked(wanted, find)]
    skipped += finding.skipped
    chosen = each_once(file.picking(archive.pick) if archive.pick else file for file in found)
    return sorted(chosen, key=lambda member: member.address.split("/"))


def _inside(path: str) -> str:
    """Spell a path inside an archive without steps such as . and .., which would look hidden."""
    return os.path.normpath(f"/{path}").lstrip("/")


def with_lookahead(files: Sequence[File]) -> Iterator[File]:
    """Yield the files, for opening one by one.

    Once one has had to wait for a server, the next few are asked for in advance.
    """
    for count, file in enumerate(files, 1):
        yield file
        if file.store.was_waited_for:
            for following in files[count : count + _OPENED_AHEAD]:
                following.store.expect_opening()


def notices_on(skipped: Sequence[str]) -> tuple[str, ...]:
    """Give a notice that names the hidden files that were skipped, if there are any."""
    skipped = list(dict.fromkeys(skipped))
    others = len(skipped) - _MOST_NAMED
    named = ", ".join(skipped[:_MOST_NAMED]) + (f" and {others:,} more" if others > 0 else "")
    notice = f"skipped {named}: a name that starts with _ or . is read only if it is given"
    return (notice,) if skipped else ()
