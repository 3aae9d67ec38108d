import csv
import json
import shutil

import numpy as np
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps
from pycocotools.coco import COCO

from fieldmark.app import Prediction, Project
from fieldmark.store.boxes import Box
from fieldmark.store.formats.exporting import FORMATS
from fieldmark.store.formats.splitting import lasting_split

LEFT, RIGHT = (0, 0, 0.5, 1), (0.5, 0.25, 0.5, 0.5)
SHARES = (0.6, 0.2, 0.2)


@pytest.fixture
def boxed(small, tmp_path):
    """A frame with a label of its own and two labelled boxes, in a burst with a whole frame."""
    (tmp_path / "in.csv").write_text("path,label,burst,width\na.png,wood,7,16\na.jpg,fox,7,16\n")
    small.import_labels(tmp_path / "in.csv")
    left, right = small.editor().add_boxes({"a.png": [LEFT, RIGHT]})
    small.label({left: "fox", right: "hare"})
    return small


def table(file):
    return list(csv.DictReader(file.read_text().splitlines()))


def test_a_table_has_a_row_for_each_item(boxed, tmp_path):
    boxed.export(tmp_path / "out.parquet")
    rows = pyarrow.parquet.read_table(tmp_path / "out.parquet").to_pylist()
    assert [(r["path"], r["label"], (r["x"], r["y"], r["width"], r["height"])) for r in rows] == [
        ("a.jpg", "fox", (None,) * 4),
        ("a.png", "wood", (None,) * 4),
        ("a.png", "fox", LEFT),
        ("a.png", "hare", RIGHT),
    ]
    assert {(row["burst"], row["width (imported)"]) for row in rows} == {("7", "16")}


@pytest.mark.parametrize("format", ["folders", "huggingface", "fiftyone"])
def test_a_box_goes_out_as_its_crop(boxed, tmp_path, format):
    boxed.export(out := tmp_path / "out", format)
    copies = {row["label"]: out / row["copy"] for row in table(out / "fieldmark-export.csv")}
    frame = np.asarray(Image.open(boxed.store.folder.root / "a.png"))
    assert np.array_equal(Image.open(copies["hare"]), frame[3:9, 8:])
    assert np.array_equal(Image.open(copies["wood"]), frame)


@given(st.lists(st.tuples(st.integers(0, 59), st.sampled_from("XY"), st.booleans()), min_size=1))
def test_frames_and_bursts_stay_whole_and_in_their_part(tmp_path_factory, boxes):
    memory, parts_of = tmp_path_factory.mktemp("splits"), {}
    bursts = [[f"{3 * burst + n}.jpg" for n in range(3)] for burst in range(20)]
    boxes = [(3 * n, "X", True) for n in range(9)] + boxes
    # The second time, every box is redrawn, and on the next frame of its burst.
    for step in (0, 1):
        rows = [
            Prediction(
                f"{frame // 3 * 3 + (frame + step) % 3}.jpg",
                label,
                source="expert" if is_expert else "imported",
                box=Box(n / 1000, step / 10, 0.1, 0.1),
            )
            for n, (frame, label, is_expert) in enumerate(boxes)
        ]
        parts = lasting_split(memory, rows, bursts, shares=SHARES, seed=0, group_by=None)
        for row, (frame, *_) in zip(rows, boxes, strict=True):
            assert len({parts.get(other.item) for other in rows if other.path == row.path}) == 1
            if row.item in parts:
                assert parts_of.setdefault(frame // 3, parts[row.item]) == parts[row.item]
    assert set(parts_of.values()) == {"train", "val", "test"}


def test_crowded_frames_are_held_out_as_often_as_others(tmp_path):
    rows = [
        Prediction(f"{frame}.jpg", "X", source="expert", box=Box(n / 100, 0, 0.1, 0.1))
        for frame in range(400)
        for n in range(1 if frame % 2 else 9)
    ]
    parts = lasting_split(tmp_path, rows, [], shares=(0.8, 0.1, 0.1), seed=0, group_by=None)
    held = [row.path for row in rows if parts[row.item] != "train"]
    assert len(held) == pytest.approx(400, abs=10)
    assert len(set(held)) == pytest.approx(80, abs=20)


def items(project):
    return [(p.path, p.box, p.label, p.source) for p in project.predictions()]


@pytest.fixture(scope="module")
def rotated(tmp_path_factory):
    """A photo in each EXIF orientation, with boxes at random and labels of each source."""
    root, lots = tmp_path_factory.mktemp("rotated") / "photos", np.random.default_rng(0)
    root.mkdir()
    lines = ["path,label,source,x,y,width,height,site,tag"]
    for orientation in range(1, 9):
        (tags := Image.Exif())[274] = orientation
        tags.get_ifd(0x8769)[36867] = f"2024:05:06 07:0{orientation // 3}:0{orientation}"
        noise = lots.integers(0, 256, (*lots.integers(40, 200, 2), 3), dtype=np.uint8)
        Image.fromarray(noise).save(root / f"{orientation}.jpg", exif=tags)
        for number, source in enumerate(["expert", "imported", "accepted"] * 2):
            (x, right), (y, bottom) = np.sort(lots.random((2, 2)))
            said = f"{orientation}.jpg,{lots.choice(['no', '007', 'a: b'])},{source}"
            lines.append(f"{said},{x},{y},{right - x},{bottom - y},pond,{number}")
    shutil.copytree(root, root.with_name("bare"))
    root.with_name("in.csv").write_text("\n".join(lines))
    with Project.open(root) as project:
        project.import_labels(root.with_name("in.csv"))
        yield project


@pytest.mark.parametrize("format", FORMATS)
def test_boxes_go_out_and_come_back_within_a_pixel(rotated, tmp_path, format):
    rotated.export(out := tmp_path / f"out{FORMATS[format].suffix}", format)
    assert not rotated.import_labels(out, dry_run=True).has_news
    bare = shutil.copytree(rotated.store.folder.root.with_name("bare"), tmp_path / "photos")
    with Project.open(bare) as second:
        second.import_labels(out)
        before, after = (sorted(items(project)) for project in (rotated, second))
        assert len(before) == 48
        for (path, box, *said), (other, again, *said_again) in zip(before, after, strict=True):
            assert (path, said) == (other, said_again)
            assert again == pytest.approx(box, abs=0.1 / 200)
    rotated.export(out, format, overwrite=True)


def test_coco_has_upright_pixels_whole_ids_and_bursts(rotated, tmp_path):
    rotated.export(tmp_path / "out.json", "coco")
    coco = COCO(tmp_path / "out.json")
    image, first = coco.imgs[6], rotated.predictions()[30]
    upright = ImageOps.exif_transpose(Image.open(rotated.store.folder.root / "6.jpg"))
    assert (image["id"], image["width"], image["height"]) == (6, *upright.size)
    assert [(i["seq_id"], i["frame_num"]) for i in coco.loadImgs([5, 6, 7])] == [
        ("3.jpg", 2),
        ("6.jpg", 0),
        ("6.jpg", 1),
    ]
    sides = coco.loadAnns(coco.getAnnIds(imgIds=6))[0]["bbox"]
    assert sides == pytest.approx(np.multiply(first.box, upright.size * 2), abs=0.01)


def test_an_export_for_ecotaxa_finds_its_boxes_again(rotated, tmp_path):
    rotated.export(tmp_path / "out.tsv", "ecotaxa")
    plan = rotated.import_labels(tmp_path / "out.tsv", dry_run=True)
    assert (plan.has_news, len(plan.unchanged), len(plan.guesses)) == (False, 32, 16)


def test_a_crop_that_is_sorted_anew_relabels_its_box(small, tmp_path):
    (tmp_path / "in.csv").write_text("path,label,x,y,w,h\na.png,fox,0,0,8,8\na.png,hare,8,0,8,8")
    fox, hare = (change.file.item for change in small.import_labels(tmp_path / "in.csv").changes)
    small.export(out := tmp_path / "out", "folders")
    [crop] = out.glob("fox/*")
    crop.rename(out / "hare" / crop.name)
    small.import_labels(out)
    assert small.labels() == {fox: "hare", hare: "hare"}


def test_no_frame_passes_for_complete_or_for_empty(tmp_path, make_images):
    names = ("done", "half", "unsure", "void", "blank", "whole", "whole-void")
    with Project.open(make_images(tmp_path / "photos", *(f"{n}.jpg" for n in names))) as project:
        project.scan()
        editor, told = project.editor(), []
        project.label({"whole.jpg": "fox", "whole-void.jpg": "fox", "blank.jpg": "empty"})
        pairs = {n: editor.add_boxes({f"{n}.jpg": [LEFT, RIGHT]}) for n in (*names[:4], names[6])}
        project.label({pairs[name][0]: "fox" for name in names[:3]})
        editor.label_nothing([pairs["done"][1], *pairs["void"], *pairs["whole-void"]])
        editor.set_aside(pairs["unsure"][1:], "unsure")
        for format in ("coco", "yolo", "megadetector"):
            out = tmp_path / (format + FORMATS[format].suffix)
            project.export(out, format, notify=told.append)
            assert not project.import_labels(out, dry_run=True).has_news
    content = json.loads((tmp_path / "coco.json").read_text())
    assert [i["file_name"] for i in content["images"]] == ["blank.jpg", "done.jpg", "void.jpg"]
    assert [(own["image_id"], own["bbox"]) for own in content["annotations"]] == [
        (2, [0, 0, 8, 12])
    ]
    lines = {file.stem: file.read_text().split() for file in tmp_path.glob("yolo/labels/*")}
    assert {name: [*map(float, words)] for name, words in lines.items()} == {
        "blank": [],
        "done": [0, 0.25, 0.5, 0.5, 1],
        "void": [],
    }
    results = json.loads((tmp_path / "megadetector.json").read_text())["images"]
    assert {i["file"]: [d.get("source") for d in i["detections"]] for i in results} == {
        "blank.jpg": [],
        "done.jpg": ["expert"],
        "half.jpg": ["expert", None],
        "unsure.jpg": ["expert", None],
        "void.jpg": [],
    }
    incomplete, unboxed = "2 (half.jpg, unsure.jpg).", "2 (whole-void.jpg, whole.jpg)."
    assert [line.partition(": ")[2] for line in told] == [incomplete, unboxed] * 2 + [unboxed]
    assert all(line in (tmp_path / "yolo/data-card.txt").read_text() for line in told)


def test_a_frame_with_a_guess_is_not_held_out_in_part(tmp_path, make_images):
    paths = [f"{number}.png" for number in range(8)]
    lines = [f"{path},fox,expert,0,0,8,12" for path in paths]
    lines += [f"{p},fox,{'accepted' if p < '4' else 'imported'},8,0,8,12" for p in paths]
    (tmp_path / "in.csv").write_text("\n".join(["path,label,source,x,y,w,h", *lines]))
    with Project.open(make_images(tmp_path / "photos", *paths)) as project:
        project.import_labels(tmp_path / "in.csv")
        project.export(out := tmp_path / "out", "yolo", split=(2, 1, 1))
    files = {file.stem: file for file in out.glob("*/labels/*")}
    assert [len(file.read_text().splitlines()) for file in files.values()] == [2] * 8
    assert {files[name].parts[-3] for name in "0123"} == {"train"}
    assert {files[name].parts[-3] for name in "4567"} == {"train", "val", "test"}
