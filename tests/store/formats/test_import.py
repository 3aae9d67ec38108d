import shutil

import pytest

from fieldmark.app import FieldmarkError
from fieldmark.store.formats.importing import carry_out

CLEAN = {"a.jpg": "007", "south/café.JPG": "NA"}


@pytest.fixture
def take(small, tmp_path):
    def run(text, encoding="utf-8", **options):
        (tmp_path / "in.csv").write_bytes(text.encode(encoding))
        return small.import_labels(tmp_path / "in.csv", **options)

    return run


@pytest.mark.parametrize(
    "text",
    [
        "path,label\na.jpg,007\nsouth/café.JPG,NA\n",
        "\ufeffPath;Label\r\na.jpg;007\r\n;\r\n\r\nsouth\\café.JPG;NA",
        "Survey, May\n\nSite\tSpecies\tFile name\nx\t007\tA.JPG\nx\tNA\tcafe\u0301.jpg\n",
        'sep=,\n"path", "label"\n ./a.jpg , 007 \nC:\\me\\photos\\south\\café.JPG,NA\na.png,\n',
        "path,label\ra.jpg,007\rpath,label\rsouth/café.JPG,NA\ra.jpg,007\r",
    ],
)
def test_tables_as_people_save_them(small, take, text):
    take(text)
    assert small.labels() == CLEAN


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("path,label\na.jpg,X\nb.jpg,Y\n", "line 3.*north/b.jpg.*south/b.jpg"),
        ("path,label\na.jpg,X\na.jpg,Y\n", "two labels"),
        ("path,label\na.jpg,Gull, juvenile\n", "line 2 has more cells"),
        ('path,label\na.jpg,"X\na.png,Y\n', "line 3"),
        ("path,class,species\na.jpg,Aves,Jay\n", "'class' and 'species'"),
        ("path,label,source\na.jpg,X,model\n", "source 'model'"),
        ("a.jpg,X\n", "no header"),
        ("path,label\n", "no labels"),
        ("path,label\nother camera/a.jpg,X\n", "No image"),
    ],
)
def test_a_doubtful_table_is_refused_whole(small, take, text, cause):
    with pytest.raises(FieldmarkError, match=cause):
        take(text)
    assert small.labels() == {}


def test_another_encoding_is_named(take):
    with pytest.raises(FieldmarkError, match="CSV UTF-8"):
        take("path,label\na.jpg,é\n", "cp1252")


def test_experts_and_sources_are_honoured(small, take):
    small.label({"a.jpg": "Blue Jay"})
    text = (
        "path,label,source\na.jpg,Crow,expert\na.png,blue jay,\nnorth/b.jpg,Crow,Predicted\n"
        "south/b.jpg,Crow,accepted\nlost.jpg,Crow,\n"
    )
    assert len(take(text, dry_run=True).changes) == 2
    assert len(small.labels()) == 1
    plan = take(text)
    assert (plan.conflicts, plan.guesses, plan.unknown) == (
        ["a.jpg"],
        ["north/b.jpg"],
        ["lost.jpg"],
    )
    assert {p.path: (p.label, p.source) for p in small.predictions() if p.label} == {
        "a.jpg": ("Blue Jay", "expert"),
        "a.png": ("Blue Jay", "imported"),
        "south/b.jpg": ("Crow", "accepted"),
    }
    assert "south/b.jpg" not in small.store.state.teaching()
    small.editor().undo()
    assert small.labels() == {"a.jpg": "Blue Jay"}


@pytest.mark.parametrize("source", ["imported", "expert", "accepted"])
def test_an_expert_who_labels_while_an_import_runs_is_not_overruled(small, take, source):
    plan = take(f"path,label,source\na.jpg,Crow,{source}\na.png,Crow,{source}\n", dry_run=True)
    small.editor("expert").label({"a.jpg": "Jay"})
    carry_out(small.store, plan, "importer")
    assert (small.labels(), plan.conflicts) == ({"a.jpg": "Jay", "a.png": "Crow"}, ["a.jpg"])


@pytest.mark.parametrize("source", ["imported", "expert", "accepted"])
def test_no_order_of_undo_and_redo_lets_an_import_overrule_an_expert(small, take, source):
    expert, importer = small.editor("expert"), small.editor("importer")
    expert.label({"a.jpg": "Jay"})
    expert.undo()
    take(f"path,label,source\na.jpg,Crow,{source}\n", annotator="importer")
    importer.undo(), expert.redo(), importer.redo()
    assert small.labels() == {"a.jpg": "Jay"}
    expert.undo()
    assert small.labels() == {"a.jpg": "Crow"}


def test_the_folder_can_be_its_own_class_folders(small):
    small.import_labels(small.store.folder.root)
    assert small.labels() == {
        "north/b.jpg": "north",
        "south/b.jpg": "south",
        "south/café.JPG": "south",
    }


def test_renamed_copies_in_splits_are_found_by_content(small, tmp_path):
    for copy, original in {"train/Jay/1.jpg": "north/b.jpg", "val/Crow/1.jpg": "a.jpg"}.items():
        (tmp_path / "set" / copy).parent.mkdir(parents=True)
        shutil.copy(small.store.folder.root / original, tmp_path / "set" / copy)
    (tmp_path / "set/train/Jay/a.png").write_bytes(b"another image of the same name")
    assert small.import_labels(tmp_path / "set").unknown == ["train/Jay/a.png"]
    assert small.labels() == {"north/b.jpg": "Jay", "a.jpg": "Crow"}
