"""What the tests of --cache share."""

import os
from pathlib import Path

import pytest
from helpers import FIXTURES

import sqltopn
from sqltopn.cache import folder
from sqltopn.stores.disk import Disk

# These files are older than two seconds, so a command can keep them.
OLD = FIXTURES / "orders"


@pytest.fixture
def settled(monkeypatch):
    """Files count as settled at once. Any run takes longer than a step of this disk's clock."""
    monkeypatch.setattr(folder, "SECONDS_TO_SETTLE", 0)


@pytest.fixture
def opened(monkeypatch):
    """The names of the input files that were opened, as a set that a test may clear."""
    names, open_file = set(), Disk.open

    def spy(self, address):
        if address.startswith(os.getcwd()):
            names.add(os.path.basename(address))
        return open_file(self, address)

    monkeypatch.setattr(Disk, "open", spy)
    return names


def entries(folder="cache"):
    return sorted(Path(folder, ".sqltopn").iterdir())


def rewrite_in_disguise(path, content):
    """Other bytes, with the same size, inode and modification time."""
    before = os.stat(path)
    assert len(content) == before.st_size
    Path(path).write_bytes(content)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def outcome(run, *arguments, **keywords):
    """All that a user sees of a run, and how many files it reused."""
    rejects = keywords.get("reading", sqltopn.ReadOptions()).rejects
    try:
        result = run(*arguments, **keywords)
    except sqltopn.SqltopnError as error:
        return (type(error), str(error)), 0
    listed = rejects and rejects.read_text()
    if rejects:
        rejects.unlink()
    facts = result._facts
    footer = facts and (facts.files, facts.whole, facts.shown, facts.earlier)
    return (result, repr(result.rows), footer, listed), result.files_reused


def reused(*arguments, run=sqltopn.top, **keywords):
    """How many files a cached run reuses. It must show just what a run without a cache does."""
    cached, count = outcome(run, *arguments, cache="cache", **keywords)
    assert cached == outcome(run, *arguments, **keywords)[0]
    assert isinstance(cached[0], sqltopn.Result), cached
    return count
