import csv
import tempfile
from pathlib import Path

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from torchvision.datasets import ImageFolder

from fieldmark.app import FieldmarkError, Project

PATHS = ("a.jpg", "a.png", "x/a.jpg", "y/A.jpg", "=1, é.jpg", " -'.png")
AWKWARD = [
    "NA",
    "007",
    "sp./cf.",
    "..",
    "CON",
    "=A1",
    "'=A1",
    "<b>",
    "Aa",
    "aa",
    "蛾",
    "a;b",
    "label",
]
names = st.sampled_from(AWKWARD) | st.text(
    st.characters(exclude_categories=["Cc", "Cs"]), min_size=1
).filter(str.strip)


@pytest.mark.parametrize("out", ["out.csv", "out"])
@given(labels=st.dictionaries(st.sampled_from(PATHS), names, min_size=1))
@example(labels=dict.fromkeys(PATHS, "same"))
@example(labels=dict(zip(PATHS, ["Aa", "aa", "..", "a/b", "a_b", "蛾" * 200], strict=True)))
def test_export_then_import_gives_the_same_labels(make_images, out, labels):
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        with Project.open(make_images(root / "first", *PATHS)) as first:
            first.scan()
            first.label(labels)
            assert first.export(root / out) == len(labels)
            expected = first.labels()
        with Project.open(make_images(root / "second", *PATHS)) as second:
            second.import_labels(root / out)
            assert second.labels() == expected
        assert {path.name for path in root.iterdir()} == {"first", "second", out}
        if out == "out":
            dataset = ImageFolder(root / out)
            assert len(dataset) == len(labels)
            assert len({name.lower() for name in dataset.classes}) == len(set(expected.values()))


def test_no_cell_is_a_formula(small, tmp_path):
    small.label({"a.jpg": "=1+1"})
    small.export(tmp_path / "out.csv")
    header, row = csv.reader((tmp_path / "out.csv").read_text().splitlines())
    assert header[:4] == ["path", "label", "source", "confidence"]
    assert row[:3] == ["a.jpg", "'=1+1", "expert"]


def test_only_an_earlier_export_is_replaced_and_only_when_told(small, tmp_path):
    small.label({"a.jpg": "X"})
    for out in ("out.csv", "out"):
        small.export(tmp_path / out)
        with pytest.raises(FieldmarkError, match="already exists"):
            small.export(tmp_path / out)
    small.label({"a.jpg": "Y"})
    small.export(tmp_path / "out", overwrite=True)
    assert [path.parent.name for path in (tmp_path / "out").glob("*/*")] == ["Y"]
    root = small.store.folder.root
    for precious, format in ((root / "north", "folders"), (root / ".fieldmark/labels.db", "csv")):
        with pytest.raises(FieldmarkError, match="not replaced"):
            small.export(precious, format, overwrite=True)


def test_an_export_inside_the_folder_is_not_indexed(small):
    small.label({"a.jpg": "X"})
    small.export(small.store.folder.root / "export")
    small.scan()
    assert small.status().images == 5


@pytest.mark.parametrize("out", ["out.csv", "out"])
def test_guesses_go_out_only_when_asked_and_never_come_back(project, truth, tmp_path, out):
    given = {path: truth[path] for path in project.next(10)}
    project.label(given)
    assert project.export(tmp_path / f"plain-{out}") == 10
    assert project.export(tmp_path / out, include_predicted=True) == len(truth)
    assert project.status().model_labels == 10
    assert len(project.import_labels(tmp_path / out).guesses) == len(truth) - 10
    assert project.labels() == given
