import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image

from fieldmark.app import Project
from fieldmark.app.editor import Shown
from fieldmark.store.boxes import Box, item_name, parse_item
from fieldmark.store.errors import InputError
from fieldmark.store.images.decode import crops, decode, upright_size

LEFT, RIGHT = (0.1, 0.2, 0.3, 0.4), (0.5, 0.25, 0.5, 0.5)
shares = st.floats(0, 0.99)
boxes = st.builds(Box.within_image, shares, shares, st.floats(0.001, 1), st.floats(0.001, 1))


def items_of(project, path):
    return {p.box: p.label for p in project.predictions() if p.path == path}


@given(st.text(min_size=1), boxes)
def test_a_name_gives_back_its_path_and_box(stem, box):
    assert parse_item(item_name(f"{stem}.jpg", box)) == (f"{stem}.jpg", box)
    assert parse_item(f"{stem}@1,2,3,4.jpg")[1] is None


@pytest.mark.parametrize("suffix", ["png", "jpg", "tif", "webp"])
def test_a_crop_is_that_part_of_the_upright_picture(tmp_path, suffix):
    noise = np.random.default_rng(0).integers(0, 256, (40, 60, 3), dtype=np.uint8)
    for orientation in range(1, 9):
        (exif := Image.Exif())[ExifTags.Base.Orientation] = orientation
        Image.fromarray(noise).save(path := tmp_path / f"{orientation}.{suffix}", exif=exif)
        whole, parts = decode(path), [Box(*LEFT), Box(*RIGHT)]
        assert upright_size(path) == whole.size == ((40, 60) if orientation > 4 else (60, 40))
        for box, crop in zip(parts, crops(path, parts), strict=True):
            assert np.array_equal(crop, whole.crop(box.pixels(*whole.size)))
            assert box.as_stored(orientation).as_upright(orientation) == pytest.approx(box)


def test_a_small_box_keeps_every_pixel(tmp_path):
    Image.new("RGB", (4000, 3000)).save(tmp_path / "large.jpg")
    small, large = Box(0.5, 0.5, 0.05, 0.05), Box(0, 0, 0.5, 0.5)
    assert crops(tmp_path / "large.jpg", [large, small], at_least=224)[1].size == (200, 150)
    assert min(decode(tmp_path / "large.jpg", large, at_least=224).size) in range(224, 1000)


def test_a_frame_that_is_cut_short_shows_nothing_of_the_one_decoded_before_it(tmp_path):
    Image.new("RGB", (3000, 2000), "red").save(red := tmp_path / "red.jpg")
    Image.new("RGB", (3000, 2000), "blue").save(blue := tmp_path / "blue.jpg")
    whole, corner = blue.read_bytes(), Box(0.9, 0.9, 0.1, 0.1)
    for content in (whole, whole[: len(whole) // 2], whole[: len(whole) // 2] + whole[-2:]):
        blue.write_bytes(content)
        kept = decode(red)
        assert decode(blue, corner).getpixel((0, 0))[0] < 200 < kept.getpixel((2999, 1999))[0]


def test_boxes_take_their_frames_place_and_every_step_can_be_undone(small):
    editor, states = small.editor(), [items_of(small, "a.jpg")]

    def then(expected):
        states.append(items_of(small, "a.jpg"))
        assert states[-1] == expected

    left, right = editor.add_boxes({"a.jpg": [LEFT, RIGHT]})
    then({LEFT: None, RIGHT: None})
    assert small.status().images == 6
    editor.label({left: "fox", right: "hare"})
    then({LEFT: "fox", RIGHT: "hare"})
    moved = editor.move_box(left, (0, 0, 0.5, 0.5))
    then({(0, 0, 0.5, 0.5): "fox", RIGHT: "hare"})
    editor.remove_boxes([moved, right])
    then({None: None})
    assert (small.labels(), small.status().labelled) == ({}, 0)
    for expected in states[-2::-1]:
        editor.undo()
        assert items_of(small, "a.jpg") == expected
    for expected in states[1:]:
        editor.redo()
        assert items_of(small, "a.jpg") == expected


def test_a_frame_keeps_its_label_when_it_gains_a_box_unless_that_said_it_was_empty(small):
    small.label({"a.jpg": "fox"})
    small.editor().label_nothing(["a.png"])
    small.editor().add_boxes({"a.jpg": [LEFT], "a.png": [LEFT]})
    assert items_of(small, "a.jpg") == {None: "fox", LEFT: None}
    assert items_of(small, "a.png") == {LEFT: None}
    small.editor().undo()
    assert small.labels() == {"a.jpg": "fox", "a.png": "empty"}


def test_nothing_here_keeps_its_class_under_any_name_and_never_takes_a_real_one(small):
    editor = small.editor()
    editor.label({"a.jpg": "Blank"})
    editor.edit_class("Blank", new_name="vacío")
    editor.label_nothing(["a.png"])
    assert small.labels()["a.png"] == "vacío"
    editor.edit_class("vacío", new_name="empty", nothing=False)
    editor.label_nothing(["north/b.jpg"])
    assert small.labels()["north/b.jpg"] == small.store.state.classes().nothing.name != "empty"


def test_boxes_follow_their_picture_and_outlast_the_cache(small):
    root, (left, _) = small.store.folder.root, small.editor().add_boxes({"a.jpg": [LEFT, RIGHT]})
    seen = Shown({left: small.store.cache.file(left).content}, {left: 0}, None)
    (root / "a.jpg").rename(root / "north/moved.jpg")
    (root / "south/b.jpg").rename(root / "a.jpg")
    small.scan()
    small.editor(shown=seen).label({left: "fox"})
    with pytest.raises(InputError, match="has no such box"):
        small.label({left: "hare"})
    small.close()
    (small.store.directory / "cache.db").unlink()
    with Project.open(root) as project:
        project.scan()
        assert items_of(project, "north/moved.jpg") == {LEFT: "fox", RIGHT: None}
        assert items_of(project, "a.jpg") == {None: None}


def test_a_retouched_picture_gets_all_its_boxes_back_once_the_expert_says_it_is_the_same(small):
    root, (left, _) = small.store.folder.root, small.editor().add_boxes({"a.jpg": [LEFT, RIGHT]})
    small.label({left: "fox"})
    Image.open(root / "a.jpg").point(lambda level: level // 2).save(root / "a.jpg")
    small.scan()
    assert (items_of(small, "a.jpg"), small.replaced_files()) == ({None: None}, {"a.jpg": "fox"})
    small.editor().resolve_replaced(["a.jpg"], same_picture=True)
    assert (items_of(small, "a.jpg"), small.replaced_files()) == ({LEFT: "fox", RIGHT: None}, {})


def test_deleting_a_box_never_takes_a_label_that_was_not_on_show(small):
    first, second = small.editor("drawer").add_boxes({"a.jpg": [LEFT, RIGHT]})
    small.editor("one").label({first: "fox"})
    small.editor("other", shown=Shown({}, {first: 0, second: 0}, None)).remove_boxes(
        [first, second]
    )
    assert list(small.store.state.disputed()) == [first]
    small.editor("one").label({second: "hare"})
    small.editor("drawer").undo()
    assert items_of(small, "a.jpg") == {LEFT: "fox", RIGHT: "hare"}


@pytest.mark.parametrize("sides", [(10, 20, 30, 40), (0, 0, 0, 1), (0, 0, np.nan, 1), (0, 0, 1)])
def test_what_is_no_box_is_refused(small, sides):
    with pytest.raises(InputError, match="box"):
        small.editor().add_boxes({"a.jpg": [LEFT, sides]})
    assert not small.store.state.boxes()


def test_a_frame_that_cannot_be_read_is_skipped_once_for_all_its_boxes(small):
    small.editor().add_boxes({"a.jpg": [LEFT, RIGHT]})
    cache, file = small.store.cache, small.store.cache.file("a.jpg")
    cache.update_files([file], problems={"a.jpg": "no permission"})
    assert (small.status().images, small.status().skipped_files) == (4, 1)
    small.store.scan(retry_skipped=True)
    assert (small.status().images, small.status().skipped_files) == (6, 0)
    shutil.rmtree(small.store.folder.root / "south")
    (small.store.folder.root / "a.jpg").unlink()
    small.scan()
    assert cache.readable_items() == ["a.png", "north/b.jpg"]


steps = st.tuples(
    st.sampled_from(["draw", "label", "move", "remove", "frame", "undo", "redo"]),
    st.sampled_from(["one", "other"]),
    st.sampled_from([LEFT, RIGHT, (0, 0, 1, 1)]),
)


@given(st.lists(steps, max_size=15))
def test_after_any_steps_the_items_and_counts_are_what_the_log_says(
    tmp_path_factory, make_images, taken
):
    with Project.open(make_images(tmp_path_factory.mktemp("steps"), "a.jpg", "b.jpg")) as project:
        project.scan()
        for kind, person, box in taken:
            editor, there = project.editor(person), project.store.cache.readable_items()
            first = [item for item in there if "@" in item][:1]
            match kind:
                case "draw":
                    editor.add_boxes({"a.jpg": [box]})
                case "label" | "frame":
                    editor.label(dict.fromkeys(first if kind == "label" else ["a.jpg"], person))
                case "move" if first:
                    editor.move_box(*first, box)
                case "remove":
                    editor.remove_boxes(first)
                case "undo" | "redo":
                    getattr(editor, kind)()
            items, labels = project.store.cache.readable_items(), project.labels()
            drawn = project.store.state.boxes().get("a.jpg", ())
            whole = ["a.jpg"] * ("a.jpg" in labels or not drawn)
            assert items == sorted([*whole, "b.jpg", *(item_name("a.jpg", own) for own in drawn)])
            assert labels.keys() <= set(items)
            assert (project.status().images, project.status().labelled) == (len(items), len(labels))
