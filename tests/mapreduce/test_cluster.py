"""What can go wrong on a Dask cluster. test_mapreduce.py runs the strategies on one."""

import ipaddress
import os
import re
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress
from importlib.metadata import version

import psutil
import pytest
from dask_cluster import running_cluster, slow_relay, wait_until
from helpers import COMMAND, ORDERS, cli, write

import sqltopn
from sqltopn import InputError, JobError, JobOptions, Recipe
from sqltopn.errors import Cancelled
from sqltopn.mapreduce import cluster as dask_runner
from sqltopn.runtime.engine import Engine

SLOW_FILTER = "payment > (select count(*) from range(1000000000000) where hash(range) = 7)"


def endless_job(*options):
    return ["mapreduce", "orders", write("o", ORDERS), "--where", SLOW_FILTER, *options]


def after_stage(monkeypatch, name, action):
    """Do something in the middle of the next job."""
    gather = dask_runner.ClusterRunner.gather

    def gather_then_act(self, stage, handles):
        outcomes = gather(self, stage, handles)
        if stage == name:
            action()
        return outcomes

    monkeypatch.setattr(dask_runner.ClusterRunner, "gather", gather_then_act)


def test_worker_that_dies_changes_neither_answer_nor_counters(monkeypatch):
    sqltopn.generate("orders", "in", Recipe(files=6, rows=6000, keys=500, skew=1))
    expected = sqltopn.map_reduce("orders", "in")
    with running_cluster(2) as cluster, cluster.client() as client:

        def kill_the_worker_with_the_most_partial_results():
            held = client.run(
                lambda dask_worker: (
                    sum(type(found).__name__ == "Mapped" for found in dask_worker.data.values()),
                    os.getpid(),
                )
            )
            count, pid = max(held.values())
            assert count >= 3
            next(process for process in cluster.processes if process.pid == pid).kill()

        after_stage(monkeypatch, "Round 1", kill_the_worker_with_the_most_partial_results)
        assert (
            sqltopn.map_reduce("orders", "in", job=JobOptions(scheduler=cluster.address))
            == expected
        )
        assert len(client.nthreads()) == 1


@pytest.mark.parametrize("stage", ["Mapping splits", "Round 1"])
def test_file_that_changes_mid_job_is_an_error(stage, cluster, monkeypatch):
    after_stage(monkeypatch, stage, lambda: write("o", ORDERS.replace("A", "Z") * 2))
    with pytest.raises(InputError, match="o: changed during the run"):
        sqltopn.map_reduce("orders", write("o", ORDERS), job=JobOptions(scheduler=cluster.address))


def test_file_that_a_worker_cannot_see_is_an_error(cluster, monkeypatch):
    def remove_the_file(_):  # The client asks this just before it starts the map tasks.
        os.remove("o")
        return 1

    monkeypatch.setattr(dask_runner.ClusterRunner, "slots", property(remove_the_file))
    with pytest.raises(InputError, match="o: cannot see"):
        sqltopn.map_reduce("orders", write("o", ORDERS), job=JobOptions(scheduler=cluster.address))


def test_second_run_does_not_reuse_the_first(cluster):
    for product in "AB":
        os.utime(write("o", f"o,u,1,{product}\n"), ns=(0, 0))
        assert sqltopn.map_reduce(
            "orders", "o", job=JobOptions(scheduler=cluster.address)
        ).rows == [(1, product, 1)]


def test_scheduler_that_cannot_be_reached_is_an_error(monkeypatch):
    monkeypatch.setattr(dask_runner, "_CONNECT_SECONDS", 0.3)
    with socket.socket() as closed:  # Ours, and not listening.
        closed.bind(("127.0.0.1", 0))
        job = JobOptions(scheduler=f"tcp://127.0.0.1:{closed.getsockname()[1]}")
        with pytest.raises(JobError, match="cannot reach the scheduler"):
            sqltopn.map_reduce("orders", write("o", ORDERS), job=job)


def test_missing_or_unfit_workers_are_errors(monkeypatch):
    monkeypatch.setattr(dask_runner, "_SECONDS_WITHOUT_WORKERS", 0.3)
    with running_cluster(0) as cluster, cluster.client() as client:

        def fails(message):
            with pytest.raises(JobError, match=message):
                sqltopn.map_reduce(
                    "orders", write("o", ORDERS), job=JobOptions(scheduler=cluster.address)
                )

        fails("no workers")

        def report(**versions):
            installed = {name: version(name) for name in dask_runner.VERSIONS} | versions
            patch = f"import distributed.versions as v; v.get_package_info = lambda _: {installed}"
            client.run(exec, patch)

        cluster.add_workers(1)
        report(sqltopn=None)
        fails("worker .* has no sqltopn")
        report(duckdb="1.0")
        fails("worker .* has duckdb 1.0")
        report()  # Each task checks the code that is really loaded.
        client.run(exec, "import sqltopn.mapreduce.cluster as c; c.VERSIONS['sqltopn'] = '0.0.1'")
        fails("worker .* has sqltopn 0.0.1")


def test_another_python_is_refused_before_any_function_is_sent(cluster, monkeypatch):
    monkeypatch.setattr(sys, "version_info", (3, 99, 0, "final", 0))
    for sender in ("run", "run_on_scheduler", "submit"):
        monkeypatch.delattr(f"distributed.Client.{sender}")
    with pytest.raises(JobError, match=r"the scheduler has Python 3\.\d+; install Python 3\.99"):
        sqltopn.map_reduce("orders", write("o", ORDERS), job=JobOptions(scheduler=cluster.address))


def test_ctrl_c_cancels_the_tasks(cluster):
    command = endless_job("--scheduler", cluster.address)
    with cluster.client() as client, subprocess.Popen([*COMMAND, *command]) as process:

        def busy():
            return any(client.run(lambda dask_worker: len(dask_worker.active_threads)).values())

        wait_until(busy)
        process.send_signal(signal.SIGINT)
        assert process.wait() == 130
        wait_until(lambda: not busy())


def test_job_runs_through_a_link_that_delays_every_reply(cluster):
    expected = sqltopn.map_reduce("orders", write("o", ORDERS), strategy="combine")
    with slow_relay(cluster.address, seconds=0.3) as relay:
        job = JobOptions(scheduler=relay.address)
        assert sqltopn.map_reduce("orders", "o", strategy="combine", job=job) == expected
    assert relay.replies > 5


def test_slow_fetch_is_never_started_again_and_can_be_cancelled(cluster, monkeypatch):
    fetches, arrived = [], threading.Event()
    with Engine() as engine, cluster.client() as client:

        def endless_transfer(futures):
            fetches.append(futures)
            time.sleep(0.7)
            engine.cancel()
            arrived.wait()

        monkeypatch.setattr(client, "gather", endless_transfer)
        with pytest.raises(Cancelled):
            dask_runner.ClusterRunner(engine, client).gather("Fetching", [client.submit(abs, -1)])
        arrived.set()
    assert len(fetches) == 1


def test_local_cluster_listens_only_on_loopback_and_stops_with_the_job(workplace):
    command = endless_job("--workers", "2")
    with subprocess.Popen(
        [*COMMAND, *command], stderr=subprocess.PIPE, start_new_session=True
    ) as process:
        try:
            wait_until(lambda: list(workplace.glob("sqltopn-*/**/worker-*/sqltopn-*")))
            family = [
                psutil.Process(process.pid),
                *psutil.Process(process.pid).children(recursive=True),
            ]
            listeners = [
                c.laddr.ip
                for p in family
                for c in p.net_connections()
                if c.status == psutil.CONN_LISTEN
            ]
        finally:
            os.killpg(process.pid, signal.SIGINT)  # As a terminal does.
        assert (process.stderr.read(), process.wait()) == (b"", 130)
    assert len(listeners) >= 5
    assert all(ipaddress.ip_address(address).is_loopback for address in listeners)

    def alive(member):
        with suppress(psutil.NoSuchProcess):
            return member.status() != psutil.STATUS_ZOMBIE

    wait_until(lambda: not any(map(alive, family)))


def test_compare_runs_on_a_local_cluster():
    done = cli("compare", "orders", write("o", ORDERS), write("p", ORDERS), "--workers", "1")
    assert re.findall("always|yes|NO", done.stdout)[:4] == ["always", "always", "always", "yes"]
    assert done.stderr == ""


def test_dask_is_loaded_only_for_a_cluster_and_its_absence_is_explained():
    without_dask = (
        "import sys; sys.modules['dask'] = sys.modules['distributed'] = None\n"
        "from sqltopn.cli.main import main; main()"
    )
    command = [sys.executable, "-c", without_dask, "compare", "orders", write("o", ORDERS)]
    assert subprocess.run(command, capture_output=True).returncode == 0
    done = subprocess.run([*command, "--workers", "2"], capture_output=True, text=True)
    assert done.returncode == 1
    assert "pip install '.[cluster]'" in done.stderr


def test_tasks_ignore_the_clients_time_zone(cluster):
    write("t", "k,moment\na,2024-01-01T20:00:00Z\n")
    question = [
        "table",
        "t",
        "--by",
        "k",
        "--where",
        "day(to_timestamp(epoch(moment))) = 1",
        "-f",
        "csv",
    ]
    done = cli(
        "mapreduce",
        *question,
        "--scheduler",
        cluster.address,
        env=os.environ | {"TZ": "Asia/Shanghai"},
    )
    assert done.stdout == "rank,k,count\n1,a,1\n"


def test_losing_the_scheduler_is_one_line_of_error():
    with running_cluster(1) as cluster:
        command = endless_job("--scheduler", cluster.address)
        with subprocess.Popen([*COMMAND, *command], stderr=subprocess.PIPE, text=True) as process:
            wait_until(lambda: list(cluster.folder.glob("**/sqltopn-*")))
            cluster.processes[0].kill()
            (message,) = process.stderr.read().splitlines()
    assert process.returncode == 1
    assert "lost" in message
