"""Boxes as detectors and other tools write them."""

import json

import pytest
from PIL import Image, ImageOps

from fieldmark.app import FieldmarkError, Project

FOX, HARE = (0.25, 0.25, 0.5, 0.5), (0, 0.5, 0.25, 0.5)
BOTH = {("a.jpg", FOX): "fox", ("a.jpg", HARE): "hare"}
NO_CLASSES = dict.fromkeys(BOTH)
LINES = "0 0.5 0.5 0.5 0.5\n1 0.125 0.75 0.25 0.5\n"


@pytest.fixture
def frames(tmp_path, make_images):
    """Each is 16 by 12 pixels."""
    with Project.open(make_images(tmp_path / "photos", "a.jpg", "b.jpg", "c.jpg")) as project:
        yield project


@pytest.fixture
def take(frames, tmp_path):
    def run(files, source=None, **options):
        for name, content in files.items():
            (file := tmp_path / "set" / name).parent.mkdir(parents=True, exist_ok=True)
            file.write_text(content if isinstance(content, str) else json.dumps(content))
        name = next(iter(files)) if source is None else source
        return frames.import_labels(tmp_path / "set" / name, **options)

    return run


def boxes(project):
    return {(p.path, p.box): p.label for p in project.predictions() if p.box}


def detections(*found, file="a.jpg"):
    listed = [{"category": "1", "conf": conf, "bbox": box} for box, conf in found]
    return {"images": [{"file": file, "detections": listed}]}


def coco(*annotations, size=(16, 12), names=("fox", "hare")):
    return {
        "images": [{"id": 1, "file_name": "a.jpg", "width": size[0], "height": size[1]}],
        "categories": [{"id": n, "name": name} for n, name in enumerate(names, start=1)],
        "annotations": [{"image_id": 1, "category_id": 1} | own for own in annotations],
    }


def voc(*objects, filename="gone.jpg", size=(16, 12)):
    corners = "<xmin>{}</xmin><ymin>{}</ymin><xmax>{}</xmax><ymax>{}</ymax>"
    found = (f"<name>{name}</name><bndbox>{corners.format(*c)}</bndbox>" for name, *c in objects)
    return (
        f"<annotation><filename>{filename}</filename>"
        f"<size><width>{size[0]}</width><height>{size[1]}</height></size>"
        f"{''.join(f'<object>{own}</object>' for own in found)}</annotation>"
    )


IN_VOC = ("fox", 5, 4, 12, 9), ("hare", 1, 7, 4, 12)
IN_COCO = {"bbox": [4, 3, 8, 6]}, {"segmentation": [[0, 6, 4, 6, 2, 12]], "category_id": 2}
HALVED = {"bbox": [2, 1.5, 4, 3]}, {"bbox": [0, 3, 2, 3], "category_id": 2}
SOURCES = {
    "coco": ({"in.json": coco(*IN_COCO)}, None, BOTH),
    "coco of a smaller copy": ({"in.json": coco(*HALVED, size=(8, 6))}, None, BOTH),
    "roboflow": ({"valid/_annotations.coco.json": coco(*IN_COCO)}, "", BOTH),
    "coco without classes": ({"in.json": coco(*IN_COCO, names=())}, None, NO_CLASSES),
    "scored coco": ({"in.json": coco(*(a | {"score": 0.5} for a in IN_COCO))}, None, NO_CLASSES),
    "yolo": ({"data.yaml": "names: [fox, hare]", "train/labels/a.txt": LINES}, None, BOTH),
    "yolo map": ({"my.yml": "names: {1: hare, 0: fox}", "labels/val/a.txt": LINES}, "labels", BOTH),
    "darknet": ({"obj.names": "fox\nhare\n", "train.txt": "a.jpg", "obj/a.txt": LINES}, "", BOTH),
    "polygons": (
        {"classes.txt": "fox\nhare", "a.txt": "0 .25 .25 .75 .25 .5 .75\n\n1 0 .5 .25 .5 0 1"},
        "",
        BOTH,
    ),
    "yolo without names": (
        {"a.txt": LINES},
        "",
        dict(zip(BOTH, ["class 0", "class 1"], strict=True)),
    ),
    "scored yolo": ({"labels/a.txt": LINES.replace("\n", " 0.9\n")}, "", NO_CLASSES),
    "voc": ({"Annotations/a.xml": voc(*IN_VOC, filename="b.jpg")}, "", BOTH),
    "renamed voc": ({"7.xml": voc(*IN_VOC, filename="a.jpg", size=(0, 0))}, None, BOTH),
    "shares": (
        {"in.csv": "path;label;x;y;w;h\na.jpg;fox;0,25;0,25;0,5;0,5\na;hare;0;0,5;0,25;0,5"},
        None,
        BOTH,
    ),
    "pixels": (
        {"in.csv": "file,X,Y,W,H\na.jpg,4,3,8,6\na.jpg,0,6,4,6\nb.jpg,,,,"},
        None,
        NO_CLASSES,
    ),
    "tensorflow": (
        {
            "in.csv": "filename,width,height,class,xmin,ymin,xmax,ymax\n"
            "a.jpg,32,24,fox,8,6,24,18\na.jpg,32,24,hare,0,12,8,24"
        },
        None,
        BOTH,
    ),
    "scored centres": (
        {"in.csv": "path,class,cx,cy,w,h,conf\na.jpg,fox,8,6,8,6,0.3\na.jpg,hare,2,9,4,6,1"},
        None,
        NO_CLASSES,
    ),
}


@pytest.mark.parametrize("kind", SOURCES)
def test_boxes_come_in_once_and_in_one_step(frames, take, kind):
    files, source, expected = SOURCES[kind]
    take(files, source)
    assert boxes(frames) == expected
    assert [(p.path, p.label) for p in frames.predictions() if not p.box] == [
        ("b.jpg", None),
        ("c.jpg", None),
    ]
    assert not take(files, source).has_news
    frames.editor().undo()
    assert (boxes(frames), list(frames.store.state.classes())) == ({}, [])


def test_a_detectors_word_is_kept_but_is_no_label(frames, take):
    frames.scan()
    frames.label({"a.jpg": "deer"})
    content = detections((FOX, 0.9), (HARE, 0.1))
    content["images"][0]["detections"][0]["classifications"] = [["3", 0.99]]
    content["images"] += [{"file": "b.jpg", "detections": []}, {"file": "c.jpg", "failure": "torn"}]
    plan = take({"md.json": content})
    assert "Left out, for a score under 0.2: 1 detection." in plan.remarks()
    assert (plan.summary(), plan.whole) == ("1 box", ["b.jpg", "c.jpg"])
    assert frames.labels() == {"a.jpg": "deer"}
    assert frames.store.state.boxes() == {"a.jpg": {FOX: {"score": 0.9, "category": "animal"}}}
    assert len(take({"md.json": content}, min_score=0.1).boxes) == 1


def test_what_an_expert_did_to_a_box_stands(frames, take):
    third, fourth = (0.5, 0, 0.5, 0.25), (0.8, 0.8, 0.2, 0.2)
    found = {"md.json": detections(*((box, 0.9) for box in (FOX, HARE, third, fourth)))}
    fox, hare, moved, gone = (change.file.item for change in take(found).boxes)
    frames.label({hare: "rabbit"})
    frames.editor().move_box(moved, (0, 0, 0.3, 0.3))
    frames.editor().remove_boxes([gone])
    assert not take(found).has_news
    near = ([4.9, 3, 7, 6], [0, 6, 4, 6], [8, 0, 8, 3], [13, 10, 3, 2])
    plan = take({"in.json": coco(*({"bbox": sides} for sides in near))})
    assert (plan.boxes, plan.conflicts, plan.removed) == ([], [hare], [moved, gone])
    assert frames.labels() == {hare: "rabbit", fox: "fox"}


def test_neighbours_within_a_pixel_stay_two_and_a_point_is_a_pixel(frames, take):
    take({"in.json": coco({"bbox": [4, 3, 8, 6]})})
    plan = take(
        {"in.json": coco(*({"bbox": [x, 3, 8, 6]} for x in (4.5, 4.2)), {"bbox": [16, 0, 0, 0]})}
    )
    assert [change.file.box.pixels(16, 12)[::2] for change in plan.boxes] == [(4, 12), (15, 16)]
    assert (len(boxes(frames)), len(plan.points)) == (3, 1)


@pytest.mark.parametrize("has_nothing", [False, True])
def test_a_data_sets_empty_is_an_object(frames, take, has_nothing):
    frames.scan()
    frames.editor().label_nothing(["b.jpg"] * has_nothing)
    lots = {"in.json": coco(*IN_COCO, names=("empty", "taken"))}
    take(lots)
    classes = frames.store.state.classes()
    assert not classes[boxes(frames)["a.jpg", FOX]].is_nothing
    assert bool(classes.nothing) == has_nothing
    assert not take(lots).has_news


def test_a_column_is_the_frames_unless_its_boxes_differ(frames, take):
    plan = take({"in.csv": "path,x,y,w,h,site,sex\na.jpg,4,3,8,6,pond,f\na.jpg,0,6,4,6,pond,"})
    fox = plan.boxes[0].file.item
    assert frames.store.state.columns() == {"a.jpg": {"site": "pond"}, fox: {"sex": "f"}}


def test_the_image_folder_can_be_the_data_set(tmp_path, make_images):
    parts = ("train", "valid")
    root = make_images(tmp_path / "set", *(f"{p}/images/{n}.jpg" for p in parts for n in "ab"))
    for part, lines in zip(parts, LINES.splitlines(), strict=True):
        (root / part / "labels").mkdir()
        (root / part / "labels/a.txt").write_text(lines)
        (root / part / "labels/b.txt").touch()
    for folder in (root, tmp_path):
        (folder / "data.yaml").write_text("names: [no, 007]")
    (root / "valid/md.json").write_text(json.dumps(detections((HARE, 1), file="images/a.jpg")))
    (uploaded := tmp_path / "upload").mkdir()
    with Project.open(root) as project:
        project.import_labels(root)
        assert boxes(project) == {
            ("train/images/a.jpg", FOX): "no",
            ("valid/images/a.jpg", HARE): "007",
        }
        alone = (tmp_path / "data.yaml").rename(uploaded / "data.yaml")
        for source in (alone, root / "valid", root / "train/labels", root / "valid/md.json"):
            plan = project.import_labels(source)
            assert not plan.has_news and (plan.unchanged or plan.known_boxes)


def test_captions_beside_class_folders_are_not_boxes(tmp_path, make_images):
    root = make_images(tmp_path / "set", "fox/a.jpg", "hare/b.jpg")
    (root / "fox/a.txt").write_text("2 foxes at dusk")
    (root / "fox/a.xml").write_text("<notes/>")
    with Project.open(root) as project:
        project.import_labels(root)
        assert project.labels() == {"fox/a.jpg": "fox", "hare/b.jpg": "hare"}


@pytest.mark.parametrize("orientation", range(1, 9))
def test_each_tool_is_read_as_it_sees_a_rotated_photo(frames, take, orientation):
    """Every file marks the one bright patch, in the pixels that its maker would have seen."""
    stored, tags = Image.new("L", (64, 48)), Image.Exif()
    stored.paste(255, (8, 0, 24, 8))
    tags[274] = orientation
    stored.convert("RGB").save(photo := frames.store.folder.root / "a.jpg", exif=tags, quality=100)
    upright = ImageOps.exif_transpose(Image.open(photo)).convert("L").point(lambda v: v > 127)
    views = [upright, *[stored] * (orientation > 4)]
    for view in views:
        left, top, right, bottom = view.getbbox()
        sides = [left, top, right - left, bottom - top]
        take({"in.json": coco({"bbox": sides}, size=view.size)})
        take({"a.xml": voc(("fox", left + 1, top + 1, right, bottom), size=view.size)})
    view = stored if orientation in (2, 4, 5, 7) else upright
    left, top, right, bottom = (e / n for e, n in zip(view.getbbox(), view.size * 2, strict=True))
    take({"md.json": detections(([left, top, right - left, bottom - top], 1))})
    assert [box.pixels(*upright.size) for _, box in boxes(frames)] == [upright.getbbox()]


TABLE = "path,label,x,y,width,height\n"
BAD = [
    ("md.json", detections(([0, 0, 1], 1)), "image 1, detection 1: a box is x, y"),
    ("md.json", detections(([4, 3, 8, 6], 1)), "detection 1: a box must be in shares"),
    ("md.json", detections((FOX, 87)), "score is from 0 to 1, not 87"),
    ("md.json", detections((FOX, float("nan"))), "'nan' is not a number"),
    ("in.json", coco({"bbox": [20, 0, 5, 5]}), "annotation 1, for a.jpg: .* outside the image"),
    ("in.json", coco({"bbox": [4, 4, -2, 2]}), "annotation 1: .* negative"),
    ("in.json", coco({"bbox": FOX}), "in pixels, but these are all shares"),
    ("in.json", coco(IN_COCO[0], size=(12, 16)), "12 x 16 pixels, but the image has 16 x 12"),
    ("in.json", coco(IN_COCO[0], IN_COCO[0] | {"category_id": 2}), "A box in 'a.jpg' has two"),
    ("in.json", [{"image_id": 7, "bbox": FOX, "score": 1}], "only as the number 7"),
    ("labels/a.txt", LINES + "0 0.5 0.5", "a.txt, line 3 is not a class"),
    ("labels/a.txt", LINES + "2 0.5 0.5 1 1", "line 3: there is no class number 2"),
    ("labels/a.txt", "fox 0.5 0.5 1 1", "line 1: 'fox' is not a number"),
    ("data.yaml", "names: [fox", "data.yaml is not valid YAML"),
    ("data.yaml", "names: [[fox]]", "names must be a list"),
    ("a.xml", "<annotation><object>", "a.xml is not valid XML"),
    ("a.xml", voc(("fox", 1, "", 2, 2)), "object 1, ymin: '' is not a number"),
    ("in.csv", TABLE + "a.jpg,fox,4,3,8,6\na.jpg,fox,.1,.1,.2,.2", "line 3 has a box in shares"),
    ("in.csv", TABLE + "a.jpg,fox,.8,.5,.4,.4", "call them x_center"),
    ("in.csv", TABLE + "a.jpg,fox,4,3,8,6\nb.jpg,fox,4,3,,6", "line 3: the box has no 'width'"),
    ("in.csv", TABLE + 'a.jpg,fox,"1,200",3,8,6', "comma in '1,200' is ambiguous"),
    ("in.csv", "path,x,left,y,w,h\na.jpg,1,2,3,4,5", "'x' and 'left' could each be"),
]


@pytest.mark.parametrize(("name", "content", "cause"), BAD, ids=[cause for *_, cause in BAD])
def test_a_bad_box_is_named_and_nothing_is_stored(frames, take, name, content, cause):
    sound = {"data.yaml": "names: [fox, hare]", "labels/b.txt": LINES}
    with pytest.raises(FieldmarkError, match=cause):
        take(sound | {name: content}, "" if name.endswith(".txt") else name)
    assert frames.store.log.revision() == 0
