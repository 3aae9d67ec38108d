import csv

import numpy as np
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from fieldmark.app import Prediction
from fieldmark.store.boxes import Box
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
