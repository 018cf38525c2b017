"""Folders that keep files whose rows must not count: a table's past, or a failed job's."""

import json
import os
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Protocol

from sqltopn.errors import InputError

# What copying, downloading and logging add to a name until they are done.
_UNFINISHED = re.compile(r"(\._COPYING_|\.(crdownload|filepart|inprogress)|\.\w+\.(part|tmp))$")
# The folders that lie between a table and its files.
_INSIDE_A_TABLE = re.compile(r".+=.*|data|_change_data|\w\w|[01]{4,8}")
# Databricks names a file after its transaction, and Hudi after its commit.
_TRANSACTION, _HUDI_FILE = re.compile(r"-tid-(\d+)-"), re.compile(r"_\d+-\d+-\d+_\d+\.")
_COMMIT_MARK = re.compile(r"_(?:started|committed)_(\w+)")

# From the name of a file: the log that rules it out, if one does.
Rule = Callable[[str], str | None]


class Folders(Protocol):
    def shows_folder(self, path: str) -> bool: ...

    def names(self, folder: str) -> list[str]: ...

    def read(self, path: str) -> bytes: ...


def refuse_unfinished(names: Iterable[str]) -> None:
    for name in filter(_UNFINISHED.search, names):
        raise InputError(
            f"{name}: by its name, it is still being written, or was never finished.\n"
            "Wait for it or move it away. If it is whole, rename it."
        )


def refuse_superseded(
    tree: Folders, files: Iterable[str], searched: Collection[str], rules: dict[str, list[Rule]]
) -> None:
    """`rules` keeps those of each folder, as a shell may give us its files one by one.

    A folder on a server may be huge, so one that was not `searched` is listed only for cause.
    """
    for file in files:
        folder, name = os.path.split(file)
        for place in _up_to_a_table(folder, searched):
            if place not in rules:
                is_telling = place == folder and (
                    _TRANSACTION.search(name) or _HUDI_FILE.search(name)
                )
                may_list = place in searched or (is_telling and tree.shows_folder(place))
                rules[place] = _rules_in(tree, place, tree.names(place) if may_list else [])
            for log in filter(None, (rule(file) for rule in rules[place])):
                raise InputError(
                    f"{file} was replaced or never finished, according to {log}.\n"
                    "Move away such files, or export the current rows with Spark and rank those."
                )


def _up_to_a_table(folder: str, searched: Collection[str]) -> Iterator[str]:
    while True:
        yield folder
        folder, name = os.path.split(folder)
        if not (_INSIDE_A_TABLE.fullmatch(name) or (name and folder in searched)):
            return


def _rules_in(tree: Folders, folder: str, names: list[str]) -> list[Rule]:
    if sort := _table_sort(tree, folder, names):
        raise InputError(
            f"{folder} is {sort} table, whose folder also keeps rows that were deleted.\n"
            "Export its current rows with the tool that wrote it, and rank that export."
        )
    stream_log, rules = os.path.join(folder, "_spark_metadata"), []
    try:
        if tree.shows_folder(stream_log):
            rules.append(_rule_of_a_stream(tree, stream_log))
        if marks := list(filter(_COMMIT_MARK.fullmatch, names)):
            rules.append(_rule_of_commits(tree, folder, marks))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise InputError(
            f"{folder}: Spark's log of its files cannot be read, so some may be unfinished.\n"
            "Export the current rows with Spark, and rank those."
        ) from None
    return rules


def _table_sort(tree: Folders, folder: str, names: list[str]) -> str | None:
    """Only the tool that wrote such a table can tell its current rows."""
    if tree.shows_folder(os.path.join(folder, "_delta_log")):
        return "a Delta"
    if tree.shows_folder(os.path.join(folder, ".hoodie")):
        return "a Hudi"
    if any(name.startswith(".hoodie_partition_metadata") for name in names):
        return "part of a Hudi"
    metadata = os.path.join(folder, "metadata")
    names = tree.names(metadata) if tree.shows_folder(metadata) else []
    return "an Iceberg" if any(".metadata.json" in name for name in names) else None


def _rule_of_a_stream(tree: Folders, log: str) -> Rule:
    """Each batch of Spark's lists the files that count, below a line with a version."""
    from urllib.parse import unquote  # Most runs need not load it.

    batches = [name for name in tree.names(log) if re.fullmatch(r"\d+(\.compact)?", name)]
    actions = {
        os.path.basename(unquote(entry["path"])): entry.get("action", "add")
        for batch in sorted(batches, key=lambda name: int(name.partition(".")[0]))
        for entry in map(json.loads, tree.read(os.path.join(log, batch)).splitlines()[1:])
    }
    return lambda file: None if actions.get(os.path.basename(file)) == "add" else log


def _rule_of_commits(tree: Folders, folder: str, marks: list[str]) -> Rule:
    """Databricks clears old marks away, so a file whose transaction has none counts."""
    paths = [os.path.join(folder, mark) for mark in marks if mark.startswith("_committed_")]
    commits = [json.loads(content) for content in map(tree.read, paths) if content.strip()]
    added = {name for commit in commits for name in commit.get("added", ())}
    removed = {name for commit in commits for name in commit.get("removed", ())}
    transactions = {mark.rpartition("_")[2] for mark in marks}

    def rule(file: str) -> str | None:
        place, name = os.path.split(file)
        own = _TRANSACTION.search(name)
        needs_adding = own[1] in transactions if own else bool(added) and name.startswith("part-")
        is_out = name in removed or (needs_adding and name not in added)
        return os.path.join(folder, "_committed_*") if is_out and place == folder else None

    return rule
