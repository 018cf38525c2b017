"""A real Dask scheduler and worker processes on loopback, for tests and benchmarks."""

import json
import os
import socket
import socketserver
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

LOOPBACK = ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard"]


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited too long"
        time.sleep(0.02)
    return found


class Cluster:
    def __init__(self, folder):
        self.folder, self.processes, self.address = folder, [], None

    def start(self, role, *arguments):
        process = subprocess.Popen(
            [sys.executable, "-m", f"distributed.cli.dask_{role}", *arguments, *LOOPBACK],
            cwd=self.folder,
            env=os.environ | {"DASK_TEMPORARY_DIRECTORY": str(self.folder)},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        self.processes.append(process)
        return process

    def start_scheduler(self):
        card = self.folder / "scheduler.json"
        self.start("scheduler", "--port", "0", "--scheduler-file", str(card))
        wait_until(lambda: card.exists() and card.read_text().rstrip().endswith("}"))
        self.address = json.loads(card.read_text())["address"]

    def add_workers(self, count):
        with self.client() as client:
            wanted = len(client.nthreads()) + count
            options = ["--nthreads", "1", "--no-nanny", "--memory-limit", "8GiB"]
            added = [self.start("worker", self.address, *options) for _ in range(count)]
            wait_until(lambda: len(client.nthreads()) >= wanted)
        return added

    def client(self):
        from distributed import Client

        return Client(self.address, set_as_default=False)


@contextmanager
def running_cluster(workers, inside=None):
    with tempfile.TemporaryDirectory(dir=inside) as folder:
        cluster = Cluster(Path(folder))
        try:
            cluster.start_scheduler()
            cluster.add_workers(workers)
            yield cluster
        finally:
            for process in cluster.processes:
                process.kill()
                process.wait()


class _Relayed(socketserver.BaseRequestHandler):
    def handle(self):
        with socket.create_connection(self.server.target) as upstream:
            threading.Thread(target=self.forward, args=(self.request, upstream, 0)).start()
            self.forward(upstream, self.request, self.server.seconds)

    def forward(self, source, target, seconds):
        with suppress(OSError):
            while data := source.recv(2**20):
                time.sleep(seconds)
                self.server.replies += bool(seconds)
                target.sendall(data)
        with suppress(OSError):
            target.shutdown(socket.SHUT_RDWR)


@contextmanager
def slow_relay(address, seconds):
    """A way to the scheduler on which every reply is late. It counts the `replies`."""
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), _Relayed) as relay:
        relay.target = "127.0.0.1", int(address.rpartition(":")[2])
        relay.address = f"tcp://127.0.0.1:{relay.server_address[1]}"
        relay.seconds, relay.replies, relay.daemon_threads = seconds, 0, True
        threading.Thread(target=relay.serve_forever, args=(0.02,)).start()
        try:
            yield relay
        finally:
            relay.shutdown()
