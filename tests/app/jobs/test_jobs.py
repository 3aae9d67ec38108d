"""The scheduler and real workers."""

import shutil
import time

import psutil
import pytest
from filelock import FileLock

from fieldmark.app import FieldmarkError, Project
from fieldmark.app.screens.overview import overview, retry_jobs


def wait_until(condition):
    deadline = time.monotonic() + 90
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return found


def worker_of(lane):
    return next((w for w in psutil.Process().children() if lane in w.cmdline()), None)


@pytest.fixture
def served(untuned):
    with (
        Project.open(untuned.store.folder.root, has_worker=True) as project,
        project.running_jobs(),
    ):
        yield project


def test_a_slow_job_holds_up_no_retraining_and_one_that_keeps_dying_stops(served, fieldmark):
    jobs = served.store.jobs
    # The job waits for its lock for as long as the test likes.
    with FileLock(served.store.directory / "duplicates.lock"):
        jobs.want("duplicates")
        slow = wait_until(lambda: worker_of("duplicates"))
        served.label({served.next()[0]: "Newcomer"})
        wait_until(lambda: served.status().model_labels == 131)
        assert slow.is_running() and jobs["duplicates"].is_wanted
        for failures in (1, 2, 3):
            wait_until(lambda: worker_of("duplicates")).kill()
            wait_until(lambda n=failures: jobs["duplicates"].failures == n)
            served.store.cache._db.run("UPDATE jobs SET retry_at = 0")
    time.sleep(0.5)
    assert worker_of("duplicates") is None
    said = fieldmark("status", served.store.folder.root).stdout
    assert "duplicates has stopped: its process ended abruptly" in said
    assert (served.store.directory / "jobs.log").read_text().count("ended abruptly") == 3
    assert isinstance(served.duplicates(), list) and served.status().failed_jobs == {}


@pytest.mark.not_on("win32")
def test_a_job_that_keeps_failing_says_why_and_can_be_tried_again(served, make_images):
    store, models = served.store, served.store.directory / "models"
    wait_until(lambda: worker_of("retraining") and not store.jobs.is_running("retraining"))
    shutil.rmtree(models)
    models.write_text("in the way")
    served.editor().create_class("Newcomer")
    for failures in (1, 2, 3):
        wait_until(lambda n=failures: store.jobs["retraining"].failures >= n)
        store.cache._db.run("UPDATE jobs SET retry_at = 0")
    assert "Not a directory" in served.status().failed_jobs["retraining"]
    assert "Retraining stopped after 3 tries" in overview(store)["worker"]["error"]
    assert "Traceback" in (store.directory / "jobs.log").read_text()

    make_images(store.folder.root, "new.png")
    wait_until(lambda: served.status().embedded == 181)
    assert store.jobs["retraining"].failures == 3
    models.unlink()
    retry_jobs(store)
    wait_until(lambda: store.cache.model_info().revision == store.log.revision())
    assert overview(store)["worker"]["error"] is None


def test_an_unplugged_disk_is_waited_for(tmp_path, make_images):
    folder = make_images(tmp_path / "disk", "a.jpg")
    with Project.open(folder, tmp_path / "project") as project:
        folder.rename(tmp_path / "away")
        for _ in range(4):
            with pytest.raises(FieldmarkError, match="disk connected"):
                project.scan()
        assert "disk connected" in overview(project.store)["worker"]["error"]
        assert project.status().failed_jobs == {}
