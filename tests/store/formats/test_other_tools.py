"""Tables, tasks and folders as other tools and people make them."""

import csv
import json

import openpyxl
import pytest

from fieldmark.store.choices import ChoiceNeededError
from fieldmark.store.errors import InputError
from fieldmark.store.formats.class_lists import read_class_list
from fieldmark.store.formats.reading import read_source, source_choices
from fieldmark.store.images.folder import ImageFolder
from fieldmark.store.images.folder_levels import folder_labels

PATHS = ("A/Card1/1.JPG", "A/Card1/2.JPG", "B/Card1/1.JPG", "leaf (1).jpg", "obj_2.jpg")


@pytest.fixture
def read(tmp_path, make_images):
    folder = ImageFolder(make_images(tmp_path / "Survey", *PATHS))

    def run(content, name="in.csv", **choices):
        text = content if isinstance(content, str) else json.dumps(content)
        (tmp_path / name).write_text(text, encoding="utf-8")
        return read_source(tmp_path / name, folder, folder.walk()[0], **choices)[0]

    return run


def labels(rows):
    return {row.path: row.label for row in rows if row.label and row.source != "predicted"}


@pytest.mark.parametrize("choices", [{}, {"path_column": "File", "label_column": "Species"}])
def test_timelapse(read, choices):
    rows = read(
        "RootFolder,File,RelativePath,Species,Count\n"
        "Survey,1.JPG,A\\Card1,stoat,1\nSurvey,1.JPG,B\\Card1,possum,2\n"
        "Survey,2.JPG,A\\Card1,stoat,1\nSurvey,2.JPG,A\\Card1,rat,3\n"
        "Survey,2.JPG,B\\Card1,cat,1\nSurvey,obj_2.jpg,,kea,1\n",
        **choices,
    )
    assert labels(rows) == {PATHS[0]: "stoat", PATHS[2]: "possum", "obj_2.jpg": "kea"}
    assert [(r.path, r.columns["Count"]) for r in rows if r.has_several] == [(PATHS[1], "1; 3")]


def test_a_column_for_the_folder_tells_namesakes_apart(read):
    rows = read("Directory,FileName,Species\nD:/Survey/B/Card1,1.JPG,fox\n")
    assert labels(rows) == {PATHS[2]: "fox"}


@pytest.mark.parametrize("types", ["", "[t]\t[f]\t[t]\t[t]\n"])
@pytest.mark.parametrize(("heading", "suffix"), [("img_file_name", ".jpg"), ("object_id", "")])
def test_ecotaxa_gives_only_what_was_validated(read, types, heading, suffix):
    rows = read(
        f"{heading}\tobject_lat\tobject_annotation_status\tobject_annotation_category\n{types}"
        f"obj_2{suffix}\t-12.5\tvalidated\tCalanoida\n2{suffix}\t1\tpredicted\tdetritus\n"
        f"leaf (1){suffix}\t1\tdubious\tOithona\n",
        "ecotaxa_export.tsv",
    )
    assert labels(rows) == {"obj_2.jpg": "Calanoida"}
    assert (len(rows), rows[0].columns["object_lat"], rows[1].source) == (3, "-12.5", "predicted")


UPLOAD = "/data/upload/3/0a1b2c31-leaf_1.jpg"


def test_label_studio_with_its_own_key_two_questions_and_a_renamed_upload(read, tmp_path):
    result = [{"from_name": "disease", "value": {"choices": ["rust"]}}, {"type": "relation"}]
    tasks = [{"data": {"plot": 4, "photo": UPLOAD}, "annotations": [{"result": result}]}]
    tasks.append({"data": {"photo": "s3://b/obj_2.jpg"}, "annotations": [], "predictions": [41]})
    assert labels(read(tasks, "in.json")) == {"leaf (1).jpg": "rust"}
    result.append({"from_name": "focus", "value": {"choices": ["sharp"]}})
    with pytest.raises(ChoiceNeededError) as asked:
        read(tasks, "in.json")
    assert asked.value.choices == {"label_column": {"disease": "rust", "focus": "sharp"}}
    assert list(source_choices(tmp_path / "in.json")["path_column"]) == ["plot", "photo"]
    assert labels(read(tasks, "in.json", label_column="focus")) == {"leaf (1).jpg": "sharp"}


def test_label_studios_flat_exports(read):
    task = {"image": UPLOAD, "id": 1, "annotator": 1, "annotation_id": 7, "lead_time": 2.5}
    for answer in ({"choice": "rust"}, {"taxonomy": [{"taxonomy": [["fungus", "rust"]]}]}):
        (row,) = read([task | answer], "in.json")
        assert (row.path, row.label, row.columns) == ("leaf (1).jpg", "rust", {})
    text = f'"annotation_id","choice","image","lead_time"\n7,"rust","{UPLOAD}",2.5\n'
    assert labels(read(text)) == {"leaf (1).jpg": "rust"}


def test_the_expert_picks_the_columns_of_any_other_table(read, tmp_path):
    text = "Zählung, Mai\n\nFoto;Art;label\nobj_2.jpg;Fuchs;7\n"
    with pytest.raises(ChoiceNeededError, match="'Foto', 'Art', 'label'") as asked:
        read(text)
    offered = {"Foto": "obj_2.jpg", "Art": "Fuchs", "label": "7"}
    assert asked.value.choices == {"path_column": offered}
    assert source_choices(tmp_path / "in.csv") == {"path_column": offered, "label_column": offered}
    (row,) = read(text, path_column="foto", label_column="Art")
    assert (row.label, row.columns) == ("Fuchs", {"label (imported)": "7"})
    with pytest.raises(ChoiceNeededError, match="no column 'Tier'"):
        read(text, path_column="Foto", label_column="Tier")
    with pytest.raises(ChoiceNeededError, match="both"):
        read(text, path_column="Foto", label_column="Foto")


def test_a_table_without_labels_brings_its_other_columns(read):
    (row,) = read("file,site\nobj_2.jpg,north\n")
    assert (row.label, row.columns) == ("", {"site": "north"})
    (row,) = read("file,class,species\nobj_2.jpg,Aves,Jay\n", label_column="")
    assert (row.label, row.columns) == ("", {"class": "Aves", "species": "Jay"})


@pytest.mark.parametrize(
    ("paths", "expected"),
    [
        ("train/fox/1 train/hare/2 test/3 #recycle/4", ["fox", "hare"]),
        ("Training/fox/1 Training/hare/2 test_set/images/3", ["fox", "hare"]),
        ("train/fox/1 valid/fox/2 valid/hare/3 extra/4", ["fox", "fox", "hare"]),
        ("fox/1 #recycle/hare/2 unlabelled/3 4", ["fox"]),
        ("car/1 train/2", ["car", "train"]),
    ],
)
def test_folders_that_are_no_class(tmp_path, make_images, paths, expected):
    files, _ = ImageFolder(make_images(tmp_path, *(f"{p}.png" for p in paths.split()))).walk()
    assert sorted(folder_labels(files).values()) == expected


def test_the_level_of_station_folders_is_a_choice(tmp_path, make_images):
    paths = ("North/fox/1.png", "North/hare/1.png", "South/fox/1.png", "South/2.png")
    folder = ImageFolder(make_images(tmp_path, *paths))
    files, _ = folder.walk()
    with pytest.raises(ChoiceNeededError, match=r"1 \(North, South\) or 2 \(fox, hare\)") as asked:
        read_source(tmp_path, folder, files)
    assert asked.value.choices == source_choices(tmp_path)
    rows, _ = read_source(tmp_path, folder, files, label_column="2")
    assert labels(rows) == dict(zip(paths, ["fox", "hare", "fox"], strict=False))


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
@pytest.mark.parametrize(
    ("rows", "parent"),
    [
        ([["name", "parent"], ["Jay", "Corvidae"], ["Gull, young", ""]], "Corvidae"),
        ([["Birds"], [], ["id", "Common name"], [1, "Jay"], [2, "Gull, young"]], ""),
        ([["Name"], ["Jay"], ["Gull, young"]], ""),
        ([["Jay"], [], ["Gull, young"]], ""),
    ],
)
def test_class_lists(tmp_path, suffix, rows, parent):
    file, workbook = tmp_path / f"classes{suffix}", openpyxl.Workbook()
    for row in rows:
        workbook.active.append(row)
    workbook.save(file)
    if suffix == ".csv":
        with file.open("w", newline="") as text:
            csv.writer(text).writerows(rows)
    classes = read_class_list(file)
    assert (list(classes), classes["Jay"].parent) == (["Jay", "Gull, young"], parent)


def test_a_class_list_gives_scientific_names(tmp_path):
    (file := tmp_path / "taxa.csv").write_text("Scientific name;taxonID;Common name\nPica;7;Pie\n")
    assert read_class_list(file) == {"Pie": ("", "", "Pica", "7")}
    assert read_class_list(file, "Scientific name") == {"Pica": ("", "", "Pica", "7")}


def test_any_name_can_be_in_a_plain_class_list(tmp_path):
    names = ['"Peace" rose', "Jay", "Species", "Gull, young", "Tern, young"]
    (file := tmp_path / "classes.csv").write_text("\n".join(names))
    assert list(read_class_list(file)) == names


def test_a_class_list_with_an_unknown_header_gives_no_junk(tmp_path):
    (file := tmp_path / "classes.csv").write_text("Nr;Vogel\n1;Häher\n", encoding="utf-8")
    with pytest.raises(InputError, match="'Nr', 'Vogel'"):
        read_class_list(file)
    assert list(read_class_list(file, "Vogel")) == ["Häher"]
