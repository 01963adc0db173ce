import shutil
import socket
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from distributed import Client

from eigenlips.storage.files import sha256


def test_a_cluster_gives_the_local_results_although_a_worker_is_killed(
    cli, cluster, small_study, small_copy, no_figures
):
    for folder in ("derivatives", "stimuli", "results"):
        shutil.rmtree(small_copy.root / folder)
    with Client(cluster, set_as_default=False) as client, ThreadPoolExecutor() as pool:
        where = [small_copy.root, "--scheduler", cluster.scheduler_address]
        simulating = pool.submit(cli, "simulate", "--subjects", 4, *where)
        busy = []
        while not simulating.done() and not busy:
            time.sleep(0.05)
            busy = [address for address, tasks in client.processing().items() if tasks]
        assert busy, f"no work reached the cluster: {simulating.result()}"
        (nanny,) = (w for w in cluster.workers.values() if w.worker_address == busy[0])
        nanny.process.process._process.kill()
        simulating.result()
        cli("build", *where)
        assert busy[0] not in client.scheduler_info()["workers"]

    for name in ("clip_index", "coder_index", "manifest", "simulated_trials", "machine_trials"):
        assert sha256(getattr(small_copy, name)) == sha256(getattr(small_study, name)), name


@pytest.fixture
def silent_address():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield "tcp://{}:{}".format(*reserved.getsockname())


def test_a_scheduler_that_does_not_answer_is_named(cli, demo_study, silent_address):
    output = cli("build", demo_study.root, "--scheduler", silent_address, status=2)
    assert f"No Dask scheduler answers at {silent_address}" in output
