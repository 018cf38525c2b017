"""Fixtures that every test module can use."""

import compileall
import logging
import random
from contextlib import contextmanager

import pytest
from dask_cluster import running_cluster
from hypothesis import settings

import sqltopn
from sqltopn import JobOptions
from sqltopn.ranking.shortcuts import choose_shortcuts
from sqltopn.runtime.tuning import TUNING, Tuning

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--rounds", type=int, default=1, help="multiply the property tests' seeds")


def pytest_configure(config):
    config.addinivalue_line("markers", "seeds(count): run once for each seed, given `chance`")
    # Hundreds of tests start the command, which is slow if Python may not write bytecode itself.
    if not hasattr(config, "workerinput"):
        compileall.compile_dir(sqltopn.__path__[0], quiet=1)


def pytest_generate_tests(metafunc):
    if marker := metafunc.definition.get_closest_marker("seeds"):
        count = marker.args[0] * metafunc.config.getoption("rounds")
        metafunc.parametrize("chance", range(count), indirect=True)


@pytest.fixture
def chance(request):
    return random.Random(request.param)


@pytest.fixture(autouse=True)
def workplace(tmp_path, tmp_path_factory, monkeypatch):
    """Each test works in an empty folder, and must leave no temporary file behind."""
    scratch = tmp_path_factory.mktemp("scratch")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TMPDIR", str(scratch))
    monkeypatch.setattr("tempfile.tempdir", str(scratch))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    yield scratch
    assert not list(scratch.glob("sqltopn-*"))


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    with running_cluster(2, tmp_path_factory.mktemp("dask")) as running:
        yield running


@pytest.fixture(params=["local", "dask"])
def runner(request):
    """Job options for this process, then for a scheduler with two worker processes."""
    if request.param == "local":
        return JobOptions()
    return JobOptions(scheduler=request.getfixturevalue("cluster").address)


class FastPaths:
    """Small files are read and ranked as large ones are. `ran` has the steps that were taken."""

    TINY = Tuning(
        large_input=0,
        sample_blocks=2,
        sample_rows=4,
        json_start=150,
        part_size=600,
        least_part_size=300,
    )

    def __init__(self, caplog):
        self._caplog = caplog

    @property
    def ran(self):
        return {record.message for record in self._caplog.records if record.name == "sqltopn"}

    @contextmanager
    def turned_off(self):
        """Any sample is then all of a small file."""
        with tuned(Tuning()):
            yield


@contextmanager
def tuned(tuning):
    before = vars(TUNING).copy()
    vars(TUNING).clear()
    vars(TUNING).update(vars(tuning))
    try:
        yield
    finally:
        vars(TUNING).clear()
        vars(TUNING).update(before)


@pytest.fixture
def tune(monkeypatch):
    """Takes some of the sizes of `Tuning`, which hold until the test ends."""

    def change(**sizes):
        for name, size in sizes.items():
            monkeypatch.setattr(TUNING, name, size)

    return change


@pytest.fixture
def steps(caplog):
    """A function that gives the steps taken since it was last called."""

    def since_last():
        taken = [record.message for record in caplog.records if record.name == "sqltopn"]
        caplog.clear()
        return taken

    caplog.set_level(logging.DEBUG, "sqltopn")
    return since_last


@pytest.fixture
def fast_paths(caplog, steps):
    with tuned(FastPaths.TINY):
        yield FastPaths(caplog)


@pytest.fixture
def force_shortcuts(monkeypatch):
    """Takes a function of the sample and the plan, which then chooses how `top` ranks."""
    return lambda choose: monkeypatch.setattr("sqltopn.ranking.top.choose_shortcuts", choose)


@pytest.fixture
def any_shortcuts(chance, force_shortcuts):
    """Small files are ranked as large ones are: as the sample suggests, or with any terms late."""
    chosen = []

    def choose(sample, plan):
        with tuned(Tuning(large_input=0, many_groups=[60_000, 0, 8][len(chosen) % 3])):
            found = choose_shortcuts(sample, plan)
        if found.after_grouping and chance.random() < 0.7:
            found = found._replace(
                after_grouping=[term for term in plan.terms if chance.random() < 0.6]
            )
        chosen.append(found)
        return found

    force_shortcuts(choose)
    return chosen


@pytest.fixture(scope="module")
def moto():
    from servers import s3_server  # Most test files need not load it.

    with s3_server() as server:
        yield server


@pytest.fixture
def s3(moto, monkeypatch):
    """An empty bucket called `bucket`."""

    def put(key, content):
        moto.store.put_object("bucket", key, content.encode() if type(content) is str else content)
        return f"s3://bucket/{key}"

    monkeypatch.setattr("sqltopn.stores.remote.failures.PAUSES", (0, 0))
    moto.store.reset()
    moto.store.create_bucket("bucket", "us-east-1")
    moto.log, moto.meddle, moto.put = [], None, put
    return moto
