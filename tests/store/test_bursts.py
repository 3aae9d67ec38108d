from collections import Counter
from datetime import datetime, timedelta

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image

from fieldmark.app import Project
from fieldmark.store.bursts import find_bursts
from fieldmark.store.errors import InputError
from fieldmark.store.records import ImageFile

START = datetime(2024, 12, 31, 23, 59, 50)


def frames(seconds, folder="site", camera=""):
    return [
        ImageFile(f"{folder}/{camera}{number:04}.jpg", b"", 0, taken=taken, camera=camera)
        for number, at in enumerate(seconds)
        for taken in [(START + timedelta(seconds=int(at))).isoformat()]
    ]


def sizes(bursts):
    return sorted(Counter(bursts.values()).values())


@given(st.lists(st.tuples(st.integers(1, 10), st.integers(11, 10**5)), max_size=20), st.randoms())
def test_triggers_are_found_in_any_order(triggers, random):
    seconds = np.cumsum([gap for size, pause in triggers for gap in [pause, *[1] * (size - 1)]])
    random.shuffle(files := frames(seconds))
    assert sizes(find_bursts(files)) == sorted(size for size, _ in triggers if size > 1)


def test_cameras_and_folders_are_kept_apart():
    files = frames([0, 1, 2]) + frames([0, 1], camera="other") + frames(range(4), folder="far")
    assert sizes(find_bursts(files)) == [2, 3, 4]


def test_an_edited_copy_is_no_second_shot():
    first, second = frames([0, 0])
    assert sizes(find_bursts([first, second])) == [2]
    assert find_bursts([first, first._replace(path="site/0000 (1).jpg")]) == {}


@pytest.mark.parametrize("count", [40, 500])
@pytest.mark.parametrize("step", [0, 0.2, 0.5, 1, 1.5, 5, 10])
def test_a_steady_stream_is_no_burst(step, count):
    assert find_bursts(frames(step * np.arange(count))) == {}


def test_neither_is_a_short_time_lapse_or_an_uneven_conveyor():
    assert find_bursts(frames(range(0, 100, 5))) == {}
    for seed in range(20):
        gaps = np.random.default_rng(seed).exponential(2, 400).clip(max=9)
        assert find_bursts(frames(gaps.cumsum())) == {}


def test_an_animal_that_stays_sets_off_one_burst_after_another():
    seconds = [8 * trigger + frame for trigger in range(20) for frame in range(3)]
    assert sizes(find_bursts(frames(seconds))) == [3] * 20


@pytest.fixture
def card(tmp_path, make_images):
    """Two triggers of three frames, 20 s apart, and a frame without a time."""
    folder = make_images(tmp_path / "card", *(f"{number}.jpg" for number in range(7)))
    for number, second in enumerate([0, 1, 2, 22, 23, 24]):
        exif, path = Image.Exif(), folder / f"{number}.jpg"
        stamp = f"2024:05:06 07:08:{second:02}"
        exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = stamp
        Image.open(path).save(path, exif=exif)
    with Project.open(folder) as project:
        project.label({"0.jpg": "fox"})
        project.scan()
        yield project


def grouping(project):
    names = {None: "-"}
    return "".join(names.setdefault(p.burst, str(len(names))) for p in project.predictions())


def test_the_gap_can_be_set_and_a_column_has_the_last_word(card, tmp_path):
    assert grouping(card) == "111222-"
    card.set_burst_gap(30)
    assert grouping(card) == "111111-"
    card.set_burst_gap(0)
    assert grouping(card) == "-------"
    card.set_burst_gap(10)
    (table := tmp_path / "bursts.csv").write_text(
        "path,label,Seq ID\n2.jpg,,a\n5.jpg,,b\n6.jpg,,b\n"
    )
    card.import_labels(table)
    assert grouping(card) == "11-2233"
    card.editor().undo()
    assert grouping(card) == "111222-"
    with pytest.raises(InputError, match="from 0 to"):
        card.set_burst_gap(float("nan"))


def test_times_that_cannot_be_read_while_the_disk_is_away_are_read_later(card):
    (file := card.store.folder.root / "1.jpg").rename(away := file.with_name(".away"))
    assert grouping(card) == "-------"
    away.rename(file)
    assert grouping(card) == "111222-"


def test_cameras_that_each_count_from_one_do_not_share_a_burst(tmp_path, make_images):
    paths = [f"{site}/{number}.jpg" for site in "AB" for number in range(4)]
    rows = "".join(f"{path},,{int(path[2]) // 2}\n" for path in paths)
    (table := tmp_path / "bursts.csv").write_text(f"path,label,burst\n{rows}")
    with Project.open(make_images(tmp_path / "sites", *paths)) as project:
        project.import_labels(table)
        assert grouping(project) == "11223344"
