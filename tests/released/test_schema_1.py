"""A project made by commit 4b440ce opens whole. expected.json is what that commit showed of it."""

import json
import re
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import asdict
from pathlib import Path

import pytest

from fieldmark.app import Project
from fieldmark.store.labels.backups import SCHEMA


@pytest.fixture
def old(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("schema-1.zip"), tmp_path)
    return tmp_path / "photos"


@pytest.fixture
def expected(old):
    return json.loads(old.with_name("expected.json").read_text())


def seen(project):
    state, accuracy = project.store.state, project.accuracy()
    classes, decisions = state.classes(), state.decisions()
    sql = "SELECT name, first_opinion, second_opinion FROM items WHERE first_opinion"
    return {
        "decisions": {
            path: [*d[:2], d.annotator, d.at, d.note, d.confidence, d.dissent and [*d.dissent[::2]]]
            for path, d in decisions.items()
        },
        "classes": {c.name: [c.description, c.parent, c.is_critical] for c in classes},
        "pinned": sorted(item for item, _ in state.pinned()),
        "rejected": {
            item: [classes[own].name for own in json.loads(rejected)]
            for item, *_, rejected in state.changes(0)
            if rejected
        },
        "referred": {path: d.referred_by for path, d in decisions.items() if d.referred_by},
        "opinions": {
            item: [classes[own].name for own in both]
            for item, *both in project.store.labels_file.rows(sql)
        },
        "columns": state.columns(),
        "awaited": project.store.checks.awaited(),
        "accuracy": accuracy and asdict(accuracy),
    }


def version(file):
    with closing(sqlite3.connect(file)) as db:
        return db.execute("PRAGMA user_version").fetchone()[0]


def test_it_opens_whole_and_nothing_is_embedded_again(old, expected, tmp_path, monkeypatch):
    monkeypatch.setattr("fieldmark.app.embedding.indexing.embed_files", pytest.fail)
    with Project.open(old) as project:
        assert all(expected["now"].values())
        assert seen(project) == expected["now"]
        project.index()
        assert seen(project) == expected["now"]
        assert asdict(project.status()) == expected["status"] | {"failed_jobs": {}}
        assert project.store.accounts.admits("first", expected["password"])
        project.export(tmp_path / "out.csv")
        assert (tmp_path / "out.csv").read_text() == expected["table"]
        card = (tmp_path / "out.csv.data-card.txt").read_text()
        for statement in re.findall(r".*95%.*", expected["card"]):
            singular = "1 was skipped or unsure, and counts"
            assert statement.replace("1 were skipped or unsure, and count", singular) in card
        assert all(guess.label for guess in project.predictions() if guess.source == "predicted")
        assert project.status().model_version == expected["status"]["model_version"] + 1
    (backup,) = old.glob(".fieldmark/backups/*before-upgrade.db")
    assert (version(backup), version(old / ".fieldmark/labels.db")) == (1, SCHEMA.version)


def test_undo_and_redo_go_on_where_they_were(old, expected):
    with Project.open(old) as project:
        for annotator, step, labels in expected["steps"]:
            assert getattr(project.editor(annotator), step)()
            assert project.labels() == labels


def test_its_open_acceptance_goes_on(old, expected):
    truth = {path: name.replace("Blue", "Azure") for path, name in expected["truth"].items()}
    with Project.open(old) as project:
        asked = []
        result = project.accept(0.4, ask=lambda path: asked.append(path) or truth[path])
        assert (result.passed, asked) == (True, expected["now"]["awaited"][: len(asked)])
        assert result.checks > len(asked) and result.accepted > 50


def test_its_fine_tuned_backbone_embeds_new_images_and_can_be_left(old, expected, tmp_path):
    red = next(path for path, name in expected["truth"].items() if name == "Red")
    (tmp_path / "new").mkdir()
    (tmp_path / "new/red.png").write_bytes((old / red).read_bytes() + b"new content")
    with Project.open(old) as project:
        assert [guess.label for guess in project.predict(tmp_path / "new").guesses] == ["Red"]
        project.train()
        assert project.status().fine_tuned and len(project.store.cache.recipes()) == 4


def test_labels_that_it_had_misplaced_go_back_to_their_pictures(old, expected):
    one, other = "site 0/000.png", "site 1/001.png"
    content = (old / one).read_bytes()
    (old / other).replace(old / one)
    (old / other).write_bytes(content)
    with Project.open(old) as project:
        project.scan()
        assert [project.labels()[path] for path in (one, other)] == ["Green", "Red"]


def test_its_backups_restore(old, expected):
    name, then = expected["backup"]
    Project.open(old).close()
    Project.restore(old, old / ".fieldmark/backups" / name)
    with Project.open(old) as project:
        now = seen(project)
    # The folder has lost a file since.
    assert now.pop("accuracy") == then.pop("accuracy") | {"is_stale": True}
    assert now == then


@pytest.mark.parametrize(
    "statement", ["INSERT INTO events", "DROP TABLE old_images", "ALTER TABLE files ADD pixels"]
)
@pytest.mark.not_on("win32")
def test_a_kill_during_the_upgrade_loses_nothing(old, expected, statement):
    program = """if True:
        import os, sys
        from fieldmark.app import Project
        from fieldmark.store.database import Connection
        def connect(self, *arguments, **options):
            super(Connection, self).__init__(*arguments, **options)
            self.execute("PRAGMA cache_size=1")  # So that half of it has reached the file.
            self.set_trace_callback(lambda sql: sys.argv[2] in sql and os.kill(os.getpid(), 9))
        Connection.__init__ = connect
        Project.open(sys.argv[1])
    """
    killed = subprocess.run([sys.executable, "-c", program, old, statement])
    assert killed.returncode == -signal.SIGKILL
    with Project.open(old) as project:
        assert seen(project) == expected["now"]
        assert project.status().embedded == expected["status"]["embedded"]
