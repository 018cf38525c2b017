"""The files of a folder whose rows must not count.

Hidden ones are passed over. The others stop the run: copies, unfinished files, and those that a
managed table (Delta, Iceberg, Hudi, or one with Spark's logs) keeps from its past.
"""

import json
import os
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from urllib.parse import unquote

from sqltopn.errors import InputError
from sqltopn.stores.trees import Tree

# What Hadoop, Spark, Office and operating systems leave in folders.
_MARKER = re.compile(
    r"_SUCCESS|_(started|committed)_.*|_(common_)?metadata|_logs|_temporary|_spark_metadata|__MACOSX"
    r"|__pycache__|\..*(\.crc|\.swp|\.tmp)|\.(DS_Store|_.*|git.*|~lock.*|ipynb_checkpoints|keep)"
    r"|~\$.*|Thumbs\.db|desktop\.ini"
)
# What a backup or a compressed copy adds to a name.
_COPY_SUFFIXES = re.compile(r"(?i)(~|\.bak|\.gz|\.bz2|\.xz|\.zst|\.zip)+$")
# What copying, downloading and logging add to a name until they are done.
_UNFINISHED = re.compile(r"(\._COPYING_|\.(crdownload|filepart|inprogress)|\.\w+\.(part|tmp))$")
# The folders that lie between a table and its files.
_INSIDE_A_TABLE = re.compile(r".+=.*|data|_change_data|\w\w|[01]{4,8}")
# Databricks names a file after its transaction, and Hudi after its commit.
_TRANSACTION = re.compile(r"-tid-(\d+)-")
_NAME_IN_A_TABLE = re.compile(rf"{_TRANSACTION.pattern}|_\d+-\d+-\d+_\d+\.")
_COMMIT_MARK = re.compile(r"_(?:started|committed)_(\w+)")

# It takes a file's path, and gives that of the log that rules the file out, if one does.
Rule = Callable[[str], str | None]


def is_marker(name: str) -> bool:
    """Tell whether a name is that of a program's own bookkeeping, which is never data."""
    return _MARKER.fullmatch(name) is not None


def is_hidden(name: str) -> bool:
    """Tell whether a listing passes over a name.

    As in Spark, that goes for a leading dot or underscore, but not for a partition such as _day=5.
    """
    return name[:1] == "." or (name[:1] == "_" and "=" not in name) or is_marker(name)


def refuse_copies(real_paths: Mapping[str, str]) -> None:
    """Raise for two paths such as a.csv and a.csv.gz, unless they are links to one file."""
    originals: dict[str, str] = {}
    for path in real_paths:
        twin = originals.setdefault(_COPY_SUFFIXES.sub("", path), path)
        if real_paths[twin] != real_paths[path] and not _are_hard_links(twin, path):
            raise InputError(
                f"{twin} and {path} look like copies of one file, which would count twice.\n"
                "Move one away. If they do differ, rename one, or name each file on its own."
            )


def _are_hard_links(*paths: str) -> bool:
    """Tell whether two paths name one file on the disk. Those of a server or an archive do not."""
    return all(map(os.path.isfile, paths)) and os.path.samefile(*paths)


def refuse_unfinished(names: Iterable[str]) -> None:
    """Raise for a file whose name shows that it is still being written."""
    if name := next(filter(_UNFINISHED.search, names), None):
        raise InputError(
            f"{name}: by its name, it is still being written, or was never finished.\n"
            "Wait for it or move it away. If it is whole, rename it."
        )


def refuse_superseded(
    tree: Tree, files: Iterable[str], searched: Collection[str], known_rules: dict[str, list[Rule]]
) -> None:
    """Raise for a file that is in a managed table, or that a log of Spark's rules out.

    The signs of both lie in the file's folder or above it. Each folder's rules are read once and
    added to `known_rules`, since a glob that bash expands brings one call for each file.

    `searched` has the folders that were listed to find the files. Any other may be huge, so it is
    listed only if a file's name suggests a table.
    """
    for file in files:
        folder, name = os.path.split(file)
        for place in _up_to_a_table(folder, searched):
            if place not in known_rules:
                may_list = place in searched or (
                    place == folder and _NAME_IN_A_TABLE.search(name) and tree.shows_folder(place)
                )
                # This is what raises for a managed table.
                known_rules[place] = _rules_in(tree, place, tree.names(place) if may_list else [])
            if log := next(filter(None, (rule(file) for rule in known_rules[place])), None):
                raise InputError(
                    f"{file} was replaced or never finished, according to {log}.\n"
                    "Move away such files, or export the current rows with Spark and rank those."
                )


def _up_to_a_table(folder: str, searched: Collection[str]) -> Iterator[str]:
    """Yield the folder, and those above it that could be the root of its table."""
    while True:
        yield folder
        folder, name = os.path.split(folder)
        if not (_INSIDE_A_TABLE.fullmatch(name) or (name and folder in searched)):
            return


def _rules_in(tree: Tree, folder: str, names: list[str]) -> list[Rule]:
    """Read Spark's logs in a folder that holds these names. Raise if it is a managed table."""
    if table_format := _table_format(tree, folder, names):
        raise InputError(
            f"{folder} is {table_format} table, whose folder also keeps rows that were deleted.\n"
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


def _table_format(tree: Tree, folder: str, names: list[str]) -> str | None:
    """Name the folder's table format, with its article, if only its own tools can read it."""
    if tree.shows_folder(os.path.join(folder, "_delta_log")):
        return "a Delta"
    if tree.shows_folder(os.path.join(folder, ".hoodie")):
        return "a Hudi"
    if any(name.startswith(".hoodie_partition_metadata") for name in names):
        return "part of a Hudi"
    metadata = os.path.join(folder, "metadata")
    names = tree.names(metadata) if tree.shows_folder(metadata) else []
    return "an Iceberg" if any(".metadata.json" in name for name in names) else None


def _rule_of_a_stream(tree: Tree, log: str) -> Rule:
    """Read the log of a Spark stream, in which only the files that count are added.

    Each batch is a file with a version in its first line, and then a line of JSON for each action.
    """
    batches = [name for name in tree.names(log) if re.fullmatch(r"\d+(\.compact)?", name)]
    actions = {
        os.path.basename(unquote(entry["path"])): entry.get("action", "add")
        for batch in sorted(batches, key=lambda name: int(name.partition(".")[0]))
        for entry in map(json.loads, tree.read(os.path.join(log, batch)).splitlines()[1:])
    }
    return lambda file: None if actions.get(os.path.basename(file)) == "add" else log


def _rule_of_commits(tree: Tree, folder: str, marks: list[str]) -> Rule:
    """Read the _committed_ files of Databricks, which list what was added and removed.

    It clears old marks away, so a file whose transaction has none counts.
    """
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
