import os
import shutil

import pytest

from fieldmark.app import Project


def paths(project):
    project.scan()
    return project.store.cache.readable_items()


@pytest.mark.not_on("win32")
def test_clutter_and_link_loops_are_passed_over(tmp_path, make_images):
    folder = make_images(tmp_path / "in", "z/A.JPG", "z/._A.jpg", ".hidden/b.jpg", "__MACOSX/c.jpg")
    (folder / "Thumbs.db").touch()
    (folder / "z" / "loop").symlink_to(folder)
    (folder / "above").symlink_to(tmp_path)
    (folder / "alias").symlink_to(folder / "z")
    (folder / "linked").symlink_to(make_images(tmp_path / "outside", "d.png"))
    (folder / "dangling.jpg").symlink_to(tmp_path / "nothing")
    os.mkfifo(folder / "pipe.jpg")
    with Project.open(folder) as project:
        assert paths(project) == ["linked/d.png", "z/A.JPG"]
        assert list(project.skipped_files()) == ["dangling.jpg"]


@pytest.mark.not_on("win32", "darwin")
def test_a_name_that_is_not_utf8_is_labelled_and_exported(small, tmp_path):
    root = small.store.folder.root
    shutil.copy(root / "a.png", root / os.fsdecode(b"caf\xe9.png"))
    assert "caf\\xe9.png" in paths(small)
    small.label({"caf\\xe9.png": "X"})
    for out in ("out.csv", "out"):
        assert small.export(tmp_path / out) == 1
        assert small.import_labels(tmp_path / out).unchanged == ["caf\\xe9.png"]


def test_labels_follow_moves_and_outlive_removal(small):
    root = small.store.folder.root
    small.label({"a.jpg": "X", "north/b.jpg": "Y"})
    (root / "a.jpg").rename(root / "south" / "renamed.jpg")
    away = (root / "north" / "b.jpg").rename(root.parent / "away.jpg")
    small.scan()
    assert small.labels() == {"south/renamed.jpg": "X", "north/b.jpg": "Y"}
    away.rename(root / "back.jpg")
    small.scan()
    assert small.labels() == {"south/renamed.jpg": "X", "back.jpg": "Y"}


def test_the_whole_folder_can_move(small, tmp_path):
    small.label({"a.jpg": "X"})
    small.close()
    moved = small.store.folder.root.rename(tmp_path / "moved")
    for target in (moved, moved / ".fieldmark"):
        with Project.open(target) as project:
            assert len(paths(project)) == 5
            assert project.labels() == {"a.jpg": "X"}


def test_added_images_replace_nothing(small, tmp_path, make_images):
    root, drop = small.store.folder.root, tmp_path / "drop"
    make_images(drop, *(f"{n}/x.png" for n in range(8)))
    (drop / "bad.jpg").write_text("no")
    assert small.add_images([drop / "6/x.png"]) == (["added/x.png"], {})
    small.index()
    added, refused = small.add_images([drop / "7/x.png", drop / "6/x.png", drop / "bad.jpg"])
    assert added == ["added/x (2).png"]
    assert refused["x.png"] == "already here as added/x.png"
    assert "not an image" in refused["bad.jpg"]
    assert (root / "added/x.png").read_bytes() == (drop / "6/x.png").read_bytes()
    assert small.status().images == 7
