"""Kills, full disks, damage and upgrades."""

import shutil
import subprocess
import sys
from types import SimpleNamespace

import kills
import psutil
import pytest

from fieldmark.app import FieldmarkError, Project
from fieldmark.store.labels.backups import backups_of

HIDDEN = shutil.ignore_patterns(".*")


def scribble(file, start):
    with file.open("r+b") as content:
        content.seek(start)
        content.write(b"junk" * ((file.stat().st_size - start) // 4))


@pytest.mark.not_on("win32")
def test_a_kill_during_each_activity_loses_nothing(moths):
    counts = kills.run(moths, 5)
    assert counts.pop("labels") > 0
    assert list(counts.values()) == [1] * 5


def test_a_full_disk_is_an_error_and_never_a_false_saved(small):
    resource = pytest.importorskip("resource")
    program = """if True:
        import itertools, sys
        from fieldmark.app import FieldmarkError, Project
        with Project.open(sys.argv[1]) as project:
            try:
                for number in itertools.count():
                    project.label({"a.jpg": str(number)})
            except FieldmarkError as error:
                print(number - 1, project.labels()["a.jpg"], error)
    """
    small.close()
    said = subprocess.check_output(
        [sys.executable, "-c", program, small.store.folder.root],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, 300_000)),
        text=True,
    )
    saved, shown, message = said.split(maxsplit=2)
    assert "disk full" in message
    with Project.open(small.store.folder.root) as project:
        assert project.labels()["a.jpg"] == saved == shown


@pytest.mark.parametrize("harm", ["header", "pages", "models", "deleted while open"])
def test_the_cache_is_rebuilt(small, harm):
    small.index()
    small.label({"a.jpg": "X"})
    small.train()
    cache = small.store.directory / "cache.db"
    if harm == "deleted while open":
        for part in cache.parent.glob("cache.db*"):
            part.unlink()
        small.index()
    elif harm == "models":
        next(cache.parent.glob("models/*/points.npy")).write_text("junk")
    small.close()
    if harm in ("header", "pages"):
        scribble(cache, 0 if harm == "header" else cache.stat().st_size // 2)
    with Project.open(small.store.folder.root) as project:
        project.index()
        project.train()
        assert [p.label for p in project.predictions()] == ["X"] * 5


@pytest.mark.parametrize("harm", ["header", "pages", "emptied", "deleted"])
def test_damaged_labels_are_left_alone_and_a_backup_restores_them(small, fieldmark, harm):
    small.label({"a.jpg": "X"})
    small.close()
    file = small.store.directory / "labels.db"
    match harm:
        case "emptied":
            file.write_bytes(b"")
        case "deleted":
            file.unlink()
        case _:
            scribble(file, 0 if harm == "header" else 20_480)
    left = file.exists() and file.read_bytes()
    with pytest.raises(FieldmarkError, match=r"labels\.db is damaged.*--restore") as refusal:
        Project.open(small.store.folder.root)
    assert left == (file.exists() and file.read_bytes())
    backup = str(refusal.value).split('"')[-2]
    assert fieldmark("backup", small.store.folder.root, "--restore", backup).returncode == 0
    with Project.open(small.store.folder.root) as project:
        assert project.labels() == {"a.jpg": "X"}
    assert [kept.read_bytes() for kept in file.parent.glob("backups/*/labels.db")] == (
        [] if left is False else [left]
    )


def test_a_restore_refuses_a_wrong_file_and_a_running_app(small, fieldmark, tmp_path):
    folder = small.store.folder.root
    small.label({"a.jpg": "X"})
    assert fieldmark("backup", folder, tmp_path / "copy.db").returncode == 0
    assert "already exists" in fieldmark("backup", folder, tmp_path / "copy.db").stderr
    assert "not a backup" in fieldmark("backup", folder, "--restore", folder / "a.jpg").stderr
    with small.store.running_app(7860):
        assert (
            "Stop the app" in fieldmark("backup", folder, "--restore", tmp_path / "copy.db").stderr
        )
    assert small.labels() == {"a.jpg": "X"}


def test_backups_roll_and_keep_one_for_each_day(small):
    file = small.store.directory / "labels.db"
    small.label({"a.jpg": "first"})
    manual = small.backup()
    old = shutil.copy(manual, manual.with_name("labels-20200101-000000-auto-1.db"))
    for number in range(15):
        small.label({"a.jpg": str(number)})
        small.store.keep_backups_fresh()
        small.store.keep_backups_fresh()
    assert backups_of(file)[:2] == [old, manual]
    assert len(backups_of(file)) == 12


def test_another_projects_backup_is_refused_even_if_the_labels_are_damaged(small, tmp_path):
    root = small.store.folder.root
    with Project.open(shutil.copytree(root, tmp_path / "other", ignore=HIDDEN)) as other:
        other.label({"a.jpg": "Theirs"})
        theirs = other.backup()
    small.label({"a.jpg": "Ours"})
    small.close()
    for _ in range(2):
        with pytest.raises(FieldmarkError, match="another project"):
            Project.restore(root, theirs)
        (root / ".fieldmark/labels.db").write_text("junk")


def test_a_new_project_takes_a_backup_only_of_its_own_pictures(small, tmp_path, make_images):
    small.label({"north/b.jpg": "X"})
    folder = shutil.copytree(small.store.folder.root, tmp_path / "new disk", ignore=HIDDEN)
    (folder / "north").rename(folder / "sorted")
    for new in (folder, make_images(tmp_path / "other", "north/b.jpg")):
        Project.open(new, tmp_path / f"{new.name} project").close()
    with pytest.raises(FieldmarkError, match="another project"):
        Project.restore(tmp_path / "other project", small.backup())
    Project.restore(tmp_path / "new disk project", small.backup())
    with Project.open(tmp_path / "new disk project") as project:
        project.scan()
        assert project.labels() == {"sorted/b.jpg": "X"}


def test_a_network_folder_is_refused_with_the_remedy(tmp_path, make_images, monkeypatch):
    folder = make_images(tmp_path / "share", "a.jpg")
    mounts = [SimpleNamespace(mountpoint=str(folder), fstype="nfs4", opts="rw")]
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: mounts)
    with pytest.raises(FieldmarkError, match=r"network drive.*--project"):
        Project.open(folder)
    with Project.open(folder, tmp_path / "local") as project:
        project.scan()
        assert project.status().images == 1
    assert [path.name for path in folder.iterdir()] == ["a.jpg"]


def test_an_unmounted_folder_keeps_its_labels_and_its_list(tmp_path, make_images):
    folder = make_images(tmp_path / "disk", "a.jpg")
    with Project.open(folder, tmp_path / "project") as project:
        project.scan()
        project.label({"a.jpg": "X"})
        folder.rename(tmp_path / "away")
        folder.mkdir()
        with pytest.raises(FieldmarkError, match="disk connected"):
            project.index()
        assert (project.status().images, project.export(tmp_path / "out.csv")) == (1, 1)


def test_an_answer_is_stored_although_the_cache_was_deleted(small):
    for part in small.store.directory.glob("cache.db*"):
        part.unlink()
    small.label({"a.jpg": "X"})
    assert small.labels() == {"a.jpg": "X"}
