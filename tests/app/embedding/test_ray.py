"""Indexing on a real Ray cluster of two nodes on this computer."""

import os
import shutil
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from fieldmark.app import Project
from fieldmark.app.embedding.recipe import Recipe


@pytest.fixture
def cluster(monkeypatch):
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    # Ray reads it on import, which here comes before Fieldmark can set it.
    monkeypatch.setenv("RAY_ENABLE_UV_RUN_RUNTIME_ENV", "0")
    # Keeps every part of the cluster on loopback.
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
    from ray.cluster_utils import Cluster

    # Even with statistics off, this process asks cloud metadata services where it runs.
    monkeypatch.setattr("ray._private.node.Node.start_api_server", lambda *_, **__: None)
    node = {
        "num_cpus": 1,
        "num_gpus": 1,
        "object_store_memory": 10**8,
        "node_ip_address": "127.0.0.1",
    }
    cluster = Cluster(initialize_head=True, head_node_args=node | {"include_dashboard": False})
    cluster.add_node(**node)
    yield cluster
    cluster.shutdown()


def stored(project):
    cache = project.store.cache
    files = cache.embedded(Recipe().key)
    return dict(zip(files.items, (cache.embeddings([n]) for n in files.embedding_ids), strict=True))


def busy_workers():
    for process in psutil.Process(os.getpid()).children(recursive=True):
        with suppress(psutil.Error, IndexError):
            if "FlatMap(_embed)" in process.cmdline()[0]:
                yield process


@pytest.mark.not_on("win32", "darwin")
def test_the_same_results_despite_a_killed_worker_and_a_rerun(cluster, project, moths, tmp_path):
    folder = shutil.copytree(moths, tmp_path / "shared", ignore=shutil.ignore_patterns(".*"))
    command = [
        Path(sys.executable).with_name("fieldmark"),
        "index",
        folder,
        "--ray",
        cluster.address,
    ]
    env = {name: value for name, value in os.environ.items() if "UV_RUN_RUNTIME" not in name}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=env) as indexing:
        # A cluster that never starts a task must fail the test, not hang it.
        (patience := threading.Timer(150, indexing.kill)).daemon = True
        patience.start()
        while not (victim := next(busy_workers(), None)):
            assert indexing.poll() is None
            time.sleep(0.1)
        victim.kill()
        workers = set()
        while indexing.poll() is None:
            workers.update(busy_workers())
            time.sleep(0.05)
        # Ten tasks, and each node claims a GPU: workers stay, and so keep their model.
        assert 0 < len(workers - {victim}) <= 4
        assert "180 images are ready" in indexing.communicate(timeout=200)[0]
    with Project.open(folder) as remote:
        assert stored(remote) == stored(project)
        (folder / "drawn-moth-001.jpg").rename(folder / "renamed.jpg")
        (folder / "torn.jpg").write_text("no")
        halves, totals = {"drawn-moth-002.jpg": [(0, 0, 0.5, 1), (0.5, 0, 0.5, 1)]}, set()
        boxes = remote.editor().add_boxes(halves)
        remote.index(lambda done, total: totals.add(total), ray=cluster.address)
        assert (totals, list(remote.skipped_files())) == ({4}, ["torn.jpg"])
        assert stored(remote)["renamed.jpg"] == stored(project)["drawn-moth-001.jpg"]
        project.editor().add_boxes(halves)
        project.index()
        assert stored(remote)[boxes[0]] == stored(project)[boxes[0]] != stored(remote)[boxes[1]]
