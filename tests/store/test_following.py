"""Which picture is this? Labels follow pictures, whatever happens to the files."""

import csv
import os
import shutil

import numpy as np
import pytest
from PIL import Image, PngImagePlugin

from fieldmark.app import Project
from fieldmark.app.editor import Shown
from fieldmark.app.screens.pictures import jpeg_of
from fieldmark.store.images.decode import decode
from fieldmark.store.images.fingerprint import pixel_hash


def exported(project, tmp_path):
    project.export(tmp_path / "out.csv", overwrite=True)
    rows = csv.DictReader((tmp_path / "out.csv").read_text().splitlines())
    return {row["path"]: row["label"] for row in rows}


def add_keyword(file):
    if file.suffix == ".png":
        tags = PngImagePlugin.PngInfo()
        tags.add_text("Keywords", "fox")
        Image.open(file).copy().save(file, pnginfo=tags, compress_level=1)
    else:
        content, keyword = file.read_bytes(), b"\xff\xfe\x00\x05fox"
        file.write_bytes(content[:2] + keyword + content[2:] + b"trailer")


@pytest.mark.parametrize("suffix", ["jpg", "bmp"])
def test_renumbered_files_keep_their_own_labels(tmp_path, make_images, suffix):
    names = [f"{number:02}.{suffix}" for number in range(41)]
    folder = make_images(tmp_path / "photos", *names)
    for name in names:
        # Bitmaps are all of one size, so now only their content tells them apart.
        os.utime(folder / name, (10**9, 10**9))
    with Project.open(folder) as project:
        project.scan()
        project.label({name: f"class {number}" for number, name in enumerate(names)})
        first = (folder / names[0]).rename(tmp_path / "first")
        for old, new in zip(names[1:], names, strict=False):
            (folder / old).rename(folder / new)
        expected = {name: f"class {number + 1}" for number, name in enumerate(names[:40])}
        assert exported(project, tmp_path) == expected
        assert project.replaced_files() == {}
        first.rename(folder / f"back.{suffix}")
        assert exported(project, tmp_path) == expected | {f"back.{suffix}": "class 0"}


def test_a_reused_card_brings_new_pictures_until_the_expert_says_otherwise(small, tmp_path):
    root, editor = small.store.folder.root, small.editor("second")
    (tmp_path / "sites.csv").write_text("path,label,site\na.png,,pond\n")
    small.import_labels(tmp_path / "sites.csv")
    small.editor("first").label({"a.jpg": "X", "a.png": "Y", "north/b.jpg": "Z"})
    for path in small.labels():
        pixels = np.array(Image.open(root / path))
        pixels[:4, :4] = 0
        Image.fromarray(pixels).save(root / path)
    small.index()
    assert (exported(small, tmp_path), small.status().labelled) == ({}, 0)
    assert small.replaced_files() == {"a.jpg": "X", "a.png": "Y", "north/b.jpg": "Z"}
    assert {"a.jpg", "a.png"} <= {*small.next(5)} and small.suggestions("south/b.jpg") == []

    small.label({"north/b.jpg": "Anew"})
    editor.resolve_replaced(["a.jpg"], same_picture=False)
    editor.resolve_replaced(["a.png"], same_picture=True)
    assert exported(small, tmp_path) == {"a.png": "Y", "north/b.jpg": "Anew"}
    assert small.store.state.decisions()["a.png"].annotator == "first"
    assert (small.replaced_files(), small.store.state.columns()) == (
        {},
        {"a.png": {"site": "pond"}},
    )
    editor.undo(), editor.undo()
    assert (list(small.replaced_files()), list(small.labels())) == (
        ["a.jpg", "a.png"],
        ["north/b.jpg"],
    )


@pytest.mark.parametrize("is_indexed", [False, True])
@pytest.mark.parametrize("name", ["a.jpg", "a.png"])
def test_a_label_stays_when_tags_are_edited_moved_or_not(small, name, is_indexed):
    root = small.store.folder.root
    if is_indexed:
        small.index()
    small.label({name: "X"})
    add_keyword(root / name)
    small.scan()
    assert small.labels() == {name: "X"}
    add_keyword(root / name) if name == "a.jpg" else Image.open(root / name).copy().save(
        root / name
    )
    (root / name).rename(root / "north" / f"tagged-{name}")
    small.scan()
    assert small.labels() == {f"north/tagged-{name}": "X"}


def test_a_heic_file_has_one_pixel_hash_however_it_was_decoded(tmp_path):
    Image.effect_noise((640, 480), 40).convert("RGB").save(
        file := tmp_path / "a.heic", thumbnails=[128]
    )
    assert decode(file, at_least=64).width < 640
    assert pixel_hash(file, decode(file, at_least=64)) == pixel_hash(file)


def test_an_unlabelled_copy_takes_over_and_a_labelled_one_keeps_its_own(small, tmp_path):
    root = small.store.folder.root
    for name in ("a.jpg", "a.png"):
        shutil.copy(root / name, root / f"copy-{name}")
    small.scan()
    small.label({"a.jpg": "X", "a.png": "Y", "copy-a.png": "Z"})
    small.editor().set_aside(["copy-a.jpg"], "skipped")
    small.scan()
    assert "copy-a.jpg" not in small.labels()
    for name in ("a.jpg", "a.png"):
        (root / name).unlink()
    assert exported(small, tmp_path) == {"copy-a.jpg": "X", "a.png": "Y", "copy-a.png": "Z"}


@pytest.mark.parametrize("is_noticed", [False, True])
def test_an_answer_goes_to_the_picture_that_was_on_show(small, is_noticed):
    small.index()
    root, store = small.store.folder.root, small.store
    shown = {path: store.cache.file(path).hash for path in ("north/b.jpg", "south/b.jpg")}
    (root / "north/b.jpg").rename(root / "moved.jpg")
    (root / "south/b.jpg").rename(root / "north/b.jpg")
    assert jpeg_of(store, shown["north/b.jpg"], "small") is None
    if is_noticed:
        small.scan()
    small.editor(shown=Shown(shown, {}, None)).label(
        {"north/b.jpg": "North", "south/b.jpg": "South"}
    )
    small.scan()
    assert small.labels() == {"moved.jpg": "North", "north/b.jpg": "South"}


def test_the_model_does_not_speak_of_a_picture_that_has_left_its_path(taught, truth):
    root, taught.live.has_worker = taught.store.folder.root, True
    one, other = (
        next(p for p in truth if truth[p] == name and p not in taught.labels())
        for name in sorted({*truth.values()})[::6]
    )
    assert taught.suggestions(one)[0].label == truth[one]
    (root / other).replace(root / one)
    taught.scan()
    assert taught.suggestions(one) == [] and not {one, other} & {*taught.next(999)}
    taught.index(), taught.train()
    assert taught.suggestions(one)[0].label == truth[other]
