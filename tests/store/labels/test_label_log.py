import shutil
import signal
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from fieldmark.app import FieldmarkError, Project
from fieldmark.store.records import Change, ImageFile


def test_undo_is_personal_and_keeps_the_signature(small):
    small.editor("one").label({"a.jpg": "X", "a.png": "X"})
    small.editor("two").label({"a.jpg": "Y"})
    small.editor("two").undo()
    assert small.store.state.decisions()["a.jpg"].annotator == "one"
    assert small.editor("two").undo() == []
    small.editor("two").redo()
    small.editor("one").undo()
    assert small.labels() == {"a.jpg": "Y"}


def test_a_repeated_key_acts_once(small):
    small.editor(key="1").label({"a.jpg": "X"})
    small.editor(key="2").label({"a.jpg": "Y"})
    small.editor(key="1").label({"a.jpg": "X"})
    assert small.labels() == {"a.jpg": "Y"}
    assert small.editor(key="3").undo() == small.editor(key="3").undo()
    assert small.labels() == {"a.jpg": "X"}


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ({"nowhere.jpg": "X"}, "nowhere.jpg"),
        ({"a.png": "  "}, "empty"),
        ({"a.png": None}, "must be text"),
        ({"a.png": "x" * 201}, "200"),
        ({"a.png": "a\0b"}, "control"),
    ],
)
def test_one_bad_label_stores_none(small, bad, cause):
    with pytest.raises(FieldmarkError, match=cause):
        small.label({"a.jpg": "X"} | bad)
    assert small.labels() == {}


def test_skipping_keeps_a_label_or_a_note(small):
    small.label({"a.jpg": "X"})
    small.editor().set_aside(["a.png"], "unsure", note="blurred")
    small.editor().set_aside(["a.jpg", "a.png"], "skipped")
    assert small.labels() == {"a.jpg": "X"}
    assert small.store.state.decisions()["a.png"].note == "blurred"
    with pytest.raises(FieldmarkError, match="not 'later'"):
        small.editor().set_aside(["a.png"], "later")


def test_a_rename_carries_rejections_but_a_merge_does_not(small):
    def ruled_out():
        return [rejected for item, *_, rejected in small.store.state.changes(0) if item == "a.png"]

    editor = small.editor()
    editor.label({"a.jpg": "X", "north/b.jpg": "Z"}, rejected={"a.png": "X"})
    editor.edit_class("X", new_name="Y", parent="Genus")
    assert ruled_out() == [f"[{small.store.state.classes()['Y'].id:d}]"]
    with pytest.raises(FieldmarkError, match="merge"):
        editor.edit_class("Y", new_name="Z")
    editor.merge_class("Y", into="Z")
    assert ruled_out() == [None]
    assert small.store.state.classes()["Z"].parent == "Genus"


def test_a_parent_follows_its_class(small):
    def parent():
        return small.store.state.classes()["X"].parent

    editor = small.editor()
    editor.label({"a.jpg": "X", "a.png": "Genus"})
    editor.edit_class("X", parent="Genus")
    editor.edit_class("Genus", new_name="Family")
    assert parent() == "Family"
    editor.delete_class("Family")
    assert parent() == ""
    editor.undo()
    assert parent() == "Family"


def test_a_name_that_comes_back_is_one_class_from_then_on(small):
    one, two = small.editor("one"), small.editor("two")
    one.label({"a.jpg": "X"})
    one.delete_class("X")
    two.label({"a.png": "X"})
    one.undo()
    assert small.status().classes == 1
    two.edit_class("X", new_name="Y")
    assert small.labels() == {"a.jpg": "Y", "a.png": "Y"}


def test_a_label_and_its_undo_do_the_same_work_however_many_are_stored(small):
    def work():
        """In tens of SQLite's own instructions."""
        ticks = []
        store.labels_file.connection().set_progress_handler(lambda: ticks.append(1), 10)
        small.label({"a.jpg": "X"})
        small.editor().undo()
        return len(ticks)

    def add(numbers):
        files = [ImageFile(f"{n}.jpg", b"here", 1, hash=str(n)) for n in numbers]
        store.log.record([Change("expert", file, "X") for file in files], annotator="one")

    store = small.store
    add(range(10)), work()
    few = work()
    add(range(10, 5000))
    assert 0 < work() < 1.5 * few


def test_the_log_cannot_be_rewritten(small):
    small.label({"a.jpg": "X"})
    with sqlite3.connect(small.store.directory / "labels.db") as db:
        assert db.execute("PRAGMA journal_mode").fetchone() == ("wal",)
        with pytest.raises(sqlite3.IntegrityError, match="append-only"):
            db.execute("DELETE FROM events")


@pytest.mark.not_on("win32")
def test_a_label_survives_a_kill_straight_after(small):
    program = (
        "import os, sys; from fieldmark.app import Project;"
        "Project.open(sys.argv[1]).label({'a.jpg': 'X'}); os.kill(os.getpid(), 9)"
    )
    result = subprocess.run([sys.executable, "-c", program, small.store.folder.root])
    assert result.returncode == -signal.SIGKILL
    assert small.labels() == {"a.jpg": "X"}


def test_eight_writers_on_a_new_project_lose_nothing(tmp_path, make_images):
    make_images(tmp_path, *(f"{expert}/{n}.png" for expert in range(8) for n in range(10)))

    def work(expert):
        with Project.open(tmp_path) as project:
            project.scan()
            for number in range(10):
                project.editor(str(expert)).label({f"{expert}/{number}.png": "X"})

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(8)))
    with Project.open(tmp_path) as project:
        assert len(project.labels()) == 80


def test_a_newer_project_is_refused(small):
    with sqlite3.connect(small.store.directory / "labels.db") as db:
        db.execute("PRAGMA user_version=99")
    with pytest.raises(FieldmarkError, match="newer Fieldmark"):
        Project.open(small.store.folder.root)


def test_another_programs_database_is_left_alone(tmp_path):
    with sqlite3.connect(tmp_path / "labels.db") as db:
        db.execute("CREATE TABLE sightings (species)")
    before = (tmp_path / "labels.db").read_bytes()
    with pytest.raises(FieldmarkError, match="another program"):
        Project.open(tmp_path)
    assert (tmp_path / "labels.db").read_bytes() == before


def test_a_project_kept_elsewhere_remembers_its_folder(tmp_path, make_images):
    folder, elsewhere = make_images(tmp_path / "photos", "a.jpg"), tmp_path / "project"
    with Project.open(folder, project_dir=elsewhere) as project:
        project.scan()
        project.label({"a.jpg": "X"})
    assert [path.name for path in folder.iterdir()] == ["a.jpg"]
    with Project.open(elsewhere) as project:
        assert project.store.folder.root == folder
    with pytest.raises(FieldmarkError, match="belongs to"):
        Project.open(make_images(tmp_path / "other", "a.jpg"), project_dir=elsewhere)
    with Project.open(shutil.move(folder, tmp_path / "moved"), project_dir=elsewhere) as project:
        assert project.export(tmp_path / "out") == 1
