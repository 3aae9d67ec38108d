import csv
import itertools
import json
import tempfile
from pathlib import Path

import numpy as np
import openpyxl
import pyarrow.parquet
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from torchvision.datasets import ImageFolder

from fieldmark.app import FieldmarkError, Project
from fieldmark.store.formats.exporting import FORMATS
from fieldmark.store.formats.tables import write_table

PATHS = ("a.jpg", "a.png", "x/a.jpg", "y/A.gif", "=1, é%20+.jpg", " -'.png")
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


@pytest.mark.parametrize("format", [f for f in FORMATS if f not in ("yolo", "megadetector")])
@settings(max_examples=12)
@given(labels=st.dictionaries(st.sampled_from(PATHS), names, min_size=1), site=names)
@example(labels=dict.fromkeys(PATHS, "empty") | {"a.png": "metadata.csv"}, site="007")
@example(
    labels=dict(zip(PATHS, ["Aa", "aa", "..", "a/b", "a_b", "蛾" * 200], strict=True)), site="=1"
)
@example(labels=dict(zip(PATHS, AWKWARD[5:], strict=False)), site="<r>x</r>")
def test_export_then_import_gives_the_same_labels(make_images, format, labels, site):
    def contents(project):
        rows = [(p.path, p.label, p.source) for p in project.predictions()]
        return rows, project.store.state.columns()

    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        out = root / "exports" / f"out{FORMATS[format].suffix}"
        sources = itertools.cycle(["expert", "accepted", "imported"])
        records = [
            {"path": path, "label": label, "source": next(sources), "site": site}
            for path, label in labels.items()
        ]
        write_table(root / "in.csv", list(records[0]), records)
        with Project.open(make_images(root / "first", *PATHS)) as first:
            first.import_labels(root / "in.csv")
            assert first.export(out, format) == len(labels)
            expected, classes = contents(first), first.store.state.classes()
        with Project.open(make_images(root / "second", *PATHS)) as second:
            second.import_labels(out)
            assert contents(second) == expected
        assert {path.name for path in out.parent.iterdir()} <= {
            out.name,
            f"{out.name}.data-card.txt",
        }
        if format == "folders":
            dataset = ImageFolder(out)
            assert len(dataset) == len(labels)
            assert len({name.lower() for name in dataset.classes}) == len(classes)


def test_no_cell_is_a_formula(small, tmp_path):
    small.label({"a.jpg": "=1+1"})
    small.export(tmp_path / "out.csv")
    header, row = csv.reader((tmp_path / "out.csv").read_text().splitlines())
    assert header[:4] == ["path", "label", "source", "confidence"]
    assert row[:3] == ["a.jpg", "'=1+1", "expert"]
    small.export(tmp_path / "out.xlsx")
    cell = openpyxl.load_workbook(tmp_path / "out.xlsx").active["B2"]
    assert (cell.value, cell.data_type) == ("=1+1", "s")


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


@pytest.mark.parametrize("format", ["folders", "huggingface", "fiftyone"])
@pytest.mark.not_on("win32")
def test_an_export_inside_the_folder_is_not_indexed(small, format):
    small.label({"a.jpg": "X"})
    out = small.store.folder.root / "export"
    small.export(out, format, link=True)
    small.scan()
    assert small.status().images == 5
    assert [link.readlink().name for link in out.glob("*/*.jpg")] == ["a.jpg"]
    assert small.import_labels(out).unchanged == ["a.jpg"]


def test_a_failed_export_leaves_nothing_and_spares_the_last(small, tmp_path, make_images):
    small.label({"a.jpg": "X"})
    small.export(out := tmp_path / "exports" / "out")
    (small.store.folder.root / "torn.gif").write_bytes(b"GIF89a")
    small.scan()
    small.label({"torn.gif": "Y"})
    with pytest.raises(FieldmarkError, match=r"torn\.gif"):
        small.export(out, overwrite=True)
    assert [path.name for path in out.parent.iterdir()] == ["out"]
    assert [path.name for path in out.glob("*/*")] == ["a.jpg"]


def test_sources_floor_soft_labels_and_embeddings(taught, tmp_path):
    guesses = [p for p in taught.predictions() if p.source == "predicted"]
    floor = float(np.median([p.confidence for p in guesses]))
    options = {"sources": ["predicted"], "min_confidence": floor, "soft_labels": True}
    for name in ("out.parquet", "out.csv"):
        taught.export(tmp_path / name, embeddings=True, **options)
    rows = pyarrow.parquet.read_table(tmp_path / "out.parquet").to_pylist()
    assert [row["path"] for row in rows] == [p.path for p in guesses if p.confidence >= floor]
    for row in rows:
        best = next(iter(json.loads(row["soft_labels"]).items()))
        assert best == (row["label"], pytest.approx(row["confidence"], abs=2e-4))
    vectors = np.load(tmp_path / "out.csv.embeddings.npy")
    assert vectors.tolist() == [row["embedding"] for row in rows]
    assert len(np.unique(vectors, axis=0)) == len(rows)
    card = (tmp_path / "out.csv.data-card.txt").read_text()
    assert f"{len(rows)}  predicted: model-labelled" in card
    assert "Accuracy is not yet measured" in card


def test_hugging_face_reads_it_whatever_things_are_called(tmp_path, make_images, monkeypatch):
    import datasets

    monkeypatch.setattr(datasets.config, "HF_UPDATE_DOWNLOAD_COUNTS", False)
    labels = {"test/a.jpg": "2024-01-01", "val.png": "007", "b.heic": "test", "c.jpg": "007"}
    with Project.open(make_images(tmp_path / "photos", *labels)) as project:
        project.scan()
        project.label(labels)
        project.export(tmp_path / "whole", "huggingface")
        (tmp_path / "days.csv").write_text("path,label,day\nc.jpg,,2024-05-06\nval.png,,2024-05-07")
        project.import_labels(tmp_path / "days.csv")
        project.label(dict.fromkeys(labels, "007"))
        project.export(tmp_path / "parts", "huggingface", split=(2, 1, 1))
    options = {"cache_dir": str(tmp_path / "cache")}
    whole = datasets.load_dataset("imagefolder", data_dir=str(tmp_path / "whole"), **options)
    assert {row["path"]: row["label"] for row in whole["train"]} == labels
    assert [row["image"].size for row in whole["train"]] == [(16, 12)] * 4
    parts = datasets.load_dataset(str(tmp_path / "parts"), **options)
    assert {name: list(part["label"]) for name, part in parts.items()} == {
        name: ["007"] * count for name, count in (("train", 2), ("validation", 1), ("test", 1))
    }


def test_the_label_studio_sdk_accepts_it(taught, tmp_path):
    from label_studio_sdk.label_interface import LabelInterface

    taught.export(tmp_path / "tasks.json", "label-studio", include_predicted=True)
    choices = "".join(f'<Choice value="{name}"/>' for name in {*taught.labels().values()})
    interface = LabelInterface(
        '<View><Image name="image" value="$image"/>'
        f'<Choices name="label" toName="image">{choices}</Choices></View>'
    )
    tasks = json.loads((tmp_path / "tasks.json").read_text())
    assert all(interface.validate_task({"data": task["data"]}) for task in tasks)
    assert [interface.validate_annotation(a) for t in tasks for a in t["annotations"]] == [
        True
    ] * 48
    assert [interface.validate_prediction(p) for t in tasks for p in t["predictions"]] == [
        True
    ] * 132


@pytest.mark.parametrize("out", ["out.csv", "out"])
def test_guesses_go_out_only_when_asked_and_never_come_back(project, truth, tmp_path, out):
    given = {path: truth[path] for path in project.next(10)}
    project.label(given)
    assert project.export(tmp_path / f"plain-{out}") == 10
    assert project.export(tmp_path / out, include_predicted=True) == len(truth)
    assert project.status().model_labels == 10
    assert len(project.import_labels(tmp_path / out).guesses) == len(truth) - 10
    assert project.labels() == given
