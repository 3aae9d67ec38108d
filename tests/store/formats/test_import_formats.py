"""Files as other tools write them. The project's images are those of the `small` fixture."""

import datetime
import json
import shutil

import openpyxl
import pytest

from fieldmark.app import FieldmarkError


@pytest.fixture
def take_json(small, tmp_path):
    def run(content):
        (tmp_path / "in.json").write_text(
            content if isinstance(content, str) else json.dumps(content)
        )
        return small.import_labels(tmp_path / "in.json")

    return run


def task(image, *values, key="annotations", **more):
    entries = [{"result": [{"value": value}], **more} for value in values]
    return {"data": {"image": image}, key: entries}


def test_label_studio(small, take_json):
    plan = take_json(
        [
            task("/data/upload/3/1a2b3c4d-a.jpg", {"choices": ["Jay"]}, {"choices": ["Jay"]}),
            task(
                "/data/local-files/?d=photos/south/caf%C3%A9.JPG",
                {"taxonomy": [["Corvus", "Rook"]]},
            ),
            task("s3://bucket/photos/a.png", {"choices": ["Crow"]}, was_cancelled=True),
            task("/data/local-files?d=north/b.jpg", {"choices": ["Crow"]}, key="predictions"),
        ]
    )
    assert small.labels() == {"a.jpg": "Jay", "south/café.JPG": "Rook"}
    assert (plan.blank, plan.guesses) == (["a.png"], ["north/b.jpg"])


def test_a_guess_corrected_in_label_studio_comes_back_as_a_label(small, take_json):
    edited = task("", {"choices": ["Rook"]})
    edited["data"] |= {"path": "a.jpg", "label": "Jay", "source": "predicted"}
    take_json([edited])
    assert small.store.state.decisions()["a.jpg"][:2] == ("imported", "Rook")


def test_fiftyone(small, take_json):
    targets = {
        "north/b": 1,
        "south/b": "Rook",
        "café": {"label": "Jay", "confidence": 1},
        "x": None,
    }
    take_json({"classes": ["Crow", "Jay"], "labels": targets})
    assert small.labels() == {"north/b.jpg": "Jay", "south/b.jpg": "Rook", "south/café.JPG": "Jay"}


def test_renamed_copies_in_a_fiftyone_folder_are_found_by_content(small, tmp_path):
    (tmp_path / "set/data").mkdir(parents=True)
    shutil.copy(small.store.folder.root / "south/b.jpg", tmp_path / "set/data/b-2.jpg")
    (tmp_path / "set/labels.json").write_text('{"classes": null, "labels": {"b-2": "Rook"}}')
    small.import_labels(tmp_path / "set")
    assert small.labels() == {"south/b.jpg": "Rook"}


def test_coco_camera_traps(small, take_json):
    names = ["a.jpg", "a.png", "north\\b.jpg"]
    plan = take_json(
        {
            "images": [{"id": str(n), "file_name": f, "location": n} for n, f in enumerate(names)],
            "categories": [{"id": 1, "name": "deer"}, {"id": 2, "name": "fox"}],
            "annotations": [
                {"image_id": image, "category_id": category}
                for image, category in (("0", 0), (1, 1), ("1", 1), ("2", 1), ("2", 2))
            ],
        }
    )
    assert (small.labels(), plan.several) == ({"a.jpg": "empty", "a.png": "deer"}, ["north/b.jpg"])
    assert small.store.state.columns()["north/b.jpg"] == {"location": "2"}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ([task("a.jpg", {"choices": ["Jay", "Crow"]})], "'Jay' and 'Crow'"),
        ([task("a.jpg", {"choices": ["Jay"]}, {"choices": ["Crow"]})], "two labels"),
        ([{"image": "a.jpg", "choice": "Jay"}], "plain JSON"),
        ({"labels": {"a": "Jay"}}, "'a.jpg' and 'a.png'"),
        ({"classes": ["Jay"], "labels": {"café": -1}}, "class number -1"),
        ('{"labels": {"café": "Jay", "café": "Crow"}}', "twice"),
        ({"images": [], "categories": [], "annotations": [{"image_id": 1}]}, "category_id"),
        ({"images": 3, "categories": [], "annotations": []}, "wrong shape"),
        ({"a.jpg": "Jay"}, "not from"),
        ("[{", "not valid JSON"),
    ],
)
def test_doubtful_json_is_refused_whole(small, take_json, content, cause):
    with pytest.raises(FieldmarkError, match=cause):
        take_json(content)
    assert small.labels() == {}


def test_hugging_face_metadata_is_relative_to_its_own_folder(small):
    root = small.store.folder.root
    (root / "north/metadata.jsonl").write_text(
        '{"file_name": "b.jpg", "label": 3, "site": "x"}\n\n'
    )
    (root / "south/metadata.csv").write_text("file_name,label\nb.jpg,Rook\n")
    small.import_labels(root)
    assert small.labels() == {"north/b.jpg": "3", "south/b.jpg": "Rook"}


def test_a_workbook_as_people_save_it(small, tmp_path):
    workbook, file = openpyxl.Workbook(), tmp_path / "in.XLSX"
    workbook.active.append(["Notes on the survey"])
    sheet = workbook.create_sheet("May")
    day = datetime.datetime(2024, 5, 6)
    for row in (["Survey"], [], [None, "File name", "Species", "Day"], [None, "a.jpg", 7, day], []):
        sheet.append(row)
    sheet.append([None, "a.png", 12.0])
    sheet["C4"].number_format = "000"
    workbook.save(file)
    small.import_labels(file)
    assert small.labels() == {"a.jpg": "007", "a.png": "12"}
    assert small.store.state.columns() == {"a.jpg": {"Day": "2024-05-06"}}
    small.editor().undo()
    assert small.store.state.columns() == small.labels() == {}

    sheet["C4"], sheet["C4"].number_format = day, "d-mmm"
    workbook.save(file)
    with pytest.raises(FieldmarkError, match="row 4: the label is a date"):
        small.import_labels(file)
    workbook.copy_worksheet(sheet)
    workbook.save(file)
    with pytest.raises(FieldmarkError, match="both hold labels"):
        small.import_labels(file)
    file.write_text("path,label")
    with pytest.raises(FieldmarkError, match="Excel workbook"):
        small.import_labels(file)
