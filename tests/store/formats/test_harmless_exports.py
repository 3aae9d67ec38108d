import csv
import subprocess
import sys
from dataclasses import replace

import numpy as np
import openpyxl
import pytest

from fieldmark.app import FieldmarkError, Prediction
from fieldmark.store.drafts import draft_of
from fieldmark.store.formats.card import data_card
from fieldmark.store.formats.data_set import DataSet
from fieldmark.store.formats.exporting import FORMATS, write_export
from fieldmark.store.formats.tables import read_table
from fieldmark.store.images.folder import ImageFolder


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("format", ["folders", "huggingface", "fiftyone"])
def test_overwriting_spares_what_somebody_added(small, tmp_path, format):
    small.label({"a.jpg": "X", "south/café.JPG": "-é"})
    small.export(out := tmp_path / "out", format)
    copy = next(out.rglob("*.jpg"))
    for added in (out / "notes.txt", out / "embeddings.npy", copy.with_name("mine.jpg")):
        added.write_text("mine")
        before = contents(out)
        with pytest.raises(FieldmarkError, match=added.name):
            small.export(out, format, overwrite=True)
        assert contents(out) == before
        added.unlink()
    (out / ".DS_Store").touch()
    assert small.export(out, format, overwrite=True) == 2


def one_row(tmp_path, **columns):
    rows = [Prediction("a.jpg", "-1", 1.0, "expert")]
    return DataSet(rows, ImageFolder(tmp_path), {}, {"a.jpg": columns})


def write(out, data):
    write_export(out, FORMATS[out.suffix[1:]], data, data_card(data, []))


def test_only_an_exports_own_embeddings_go_with_it(tmp_path):
    data, out, vectors = one_row(tmp_path), tmp_path / "a.csv", tmp_path / "a.csv.embeddings.npy"
    write(out, replace(data, embeddings=np.ones((1, 2))))
    write(out, data)
    assert not vectors.exists()
    vectors.write_text("mine")
    write(out, data)
    with pytest.raises(FieldmarkError, match="in the way"):
        write(out, replace(data, embeddings=np.ones((1, 2))))
    assert vectors.read_text() == "mine"


def test_numbers_stay_numbers_and_formulas_text(tmp_path):
    cells = {"a": "-44.725", "b": "1.50", "c": "-1+1", "d": "007", "e": "1" * 20, "f": "'-3"}
    for out in (tmp_path / "out.csv", tmp_path / "out.xlsx"):
        write(out, one_row(tmp_path, **cells))
        ((_, row),) = read_table(out)
        assert cells.items() <= row.items()
    _, row = csv.reader((tmp_path / "out.csv").read_text().splitlines())
    assert row[-6:] == ["-44.725", "1.50", "'-1+1", "007", "1" * 20, "''-3"]
    row = [cell.value for cell in openpyxl.load_workbook(out).active[2]]
    assert [row[1], *row[-6:]] == ["-1", -44.725, 1.5, "-1+1", "007", "1" * 20, "'-3"]


def test_the_card_has_the_shares_that_resulted(tmp_path):
    rows = [Prediction(str(n), "Y" if n == 9 else "X", 1.0, "expert") for n in range(10)]
    parts = dict(zip("0123456789", ["val", "val", "test", *["train"] * 7], strict=True))
    data = DataSet(rows, ImageFolder(tmp_path), {}, {}, parts)
    assert "train: 70%" in data_card(data, [])
    card = data_card(FORMATS["folders"].arranged(data), [])
    assert all(text in card for text in ("train: 60%", "val: 20%", "unsplit: 10%", "others: Y"))


WRITER = """
import sys, pathlib
from fieldmark.store.drafts import draft_of
with draft_of(pathlib.Path(sys.argv[1])) as draft:
    draft.write_text("half")
    print(flush=True)
    sys.stdin.read()
"""


def test_a_killed_writers_draft_is_cleared_but_never_a_running_ones(tmp_path):
    def drafts_after_writing():
        with draft_of(tmp_path / "next") as draft:
            draft.touch()
        return list(tmp_path.glob(".*/new/slow"))

    command = [sys.executable, "-c", WRITER, tmp_path / "slow"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
        writer.stdout.readline()
        assert len(drafts_after_writing()) == 1
        writer.kill()
    assert drafts_after_writing() == []
    assert [path.name for path in tmp_path.iterdir()] == ["next"]


def test_an_export_stopped_between_its_renames_gives_the_old_one_back(tmp_path):
    for part in ("new", "replaced"):
        (tmp_path / ".fieldmark-draft-1" / part / "out" / part).mkdir(parents=True)
    with draft_of(tmp_path / "next") as draft:
        draft.touch()
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["next", "out", "replaced"]


def test_no_folder_on_the_way_is_private(tmp_path):
    (ordinary := tmp_path / "ordinary").mkdir()
    with draft_of(tmp_path / "out") as draft:
        draft.mkdir()
        assert {path.stat().st_mode for path in (draft, *draft.parents[:2])} == {
            ordinary.stat().st_mode
        }
