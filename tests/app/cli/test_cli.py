import csv
import json
import os
import shutil
import subprocess
import sys
import time
from importlib.metadata import version
from pathlib import Path

import httpx
import pytest
import typer
from PIL import Image

from fieldmark.app import Project
from fieldmark.app.cli.commands import cli


def test_index_import_train_status_export(fieldmark, tmp_path, make_images):
    folder = make_images(tmp_path / "photos", "a.jpg", "b.jpg", "c.jpg")
    (folder / "bad.jpg").write_text("no")
    project = tmp_path / "project"
    (tmp_path / "in.csv").write_text("path,label\na.jpg,X\nb.jpg,Y\n")
    indexed = fieldmark("index", folder, "--project", project)
    assert (indexed.returncode, indexed.stderr) == (0, "")
    assert "Skipped bad.jpg: not an image" in indexed.stdout
    assert fieldmark("import", project, tmp_path / "in.csv").stdout.startswith("Imported 2 labels.")
    assert fieldmark("train", project).stdout == "Model 1 has learnt from 2 labels.\n"
    status = json.loads(fieldmark("status", project, "--json").stdout)
    assert [status[key] for key in ("images", "embedded", "labelled", "skipped_files")] == [
        3,
        3,
        2,
        1,
    ]
    assert (
        fieldmark("export", project, tmp_path / "out.csv", "--include", "predicted").returncode == 0
    )
    rows = csv.DictReader((tmp_path / "out.csv").read_text().splitlines())
    assert [row["source"] for row in rows] == ["imported", "imported", "predicted"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("index nowhere", "No folder"),
        ("index photos/a.jpg", "not a folder"),
        ("label empty", "No images"),
        ("status photos/north", "no Fieldmark project"),
        ("train photos", "no labels"),
        ("import photos missing.csv", "missing.csv"),
        ("export photos out.doc", "--format"),
        ("export photos out --format doc", "doc"),
        ("export photos photos/a.jpg/out.csv", "a.jpg"),
        ("export photos out.csv --split 80,20", "three sizes"),
        ("export photos out.csv --sources experts", "'experts'"),
        ("report photos out.pdf", ".html"),
        ("train photos --device gpu", "cuda:N"),
        ("user photos a:b", "colon"),
    ],
)
def test_an_error_is_one_line_that_names_the_cause(fieldmark, small, tmp_path, arguments, cause):
    (tmp_path / "empty").mkdir()
    result = fieldmark(*arguments.split(), cwd=tmp_path)
    assert result.returncode != 0
    (line,) = result.stderr.splitlines()
    assert cause in line


def test_no_command_makes_a_second_project_beside_one_kept_elsewhere(
    fieldmark, tmp_path, make_images
):
    folder = make_images(tmp_path / "photos", "a.jpg")
    Project.open(folder, tmp_path / "kept").close()
    (table := tmp_path / "in.csv").write_text("path,label\na.jpg,X\n")
    for command in (
        ["import", folder, table],
        ["user", folder, "x"],
        ["index", folder],
        ["status", folder],
    ):
        assert f"is kept in {tmp_path / 'kept'}" in fieldmark(*command).stderr
    assert [file.name for file in folder.iterdir()] == ["a.jpg"]
    shutil.rmtree(tmp_path / "kept")
    assert fieldmark("import", folder, table).stdout.startswith("Imported 1 label.")


def test_columns_are_chosen_and_what_is_left_out_is_named(fieldmark, tmp_path, make_images):
    folder = make_images(tmp_path / "photos", "a.jpg", "b.jpg", "cut.png")
    Image.effect_noise((200, 200), 50).save(cut := folder / "cut.png")
    cut.write_bytes(cut.read_bytes()[:-9000])
    for name in ("a.CR2", "lone.CR2", "clip.mp4"):
        (folder / name).touch()
    said = fieldmark("index", folder).stdout
    assert "cut.png: incomplete" in said and "video files" in said
    assert "RAW files, which are not read: 1" in said
    (table := tmp_path / "in.csv").write_text("Bild;Art\na.jpg;Fuchs\nb.jpg;Hase\n")
    assert "--path-column" in fieldmark("import", folder, table).stderr
    chosen = ("--path-column", "Bild", "--label-column", "art")
    assert fieldmark("import", folder, table, *chosen).stdout.startswith("Imported 2 labels")
    (folder / "b.jpg").unlink()
    assert (
        "missing, damaged or replaced: 1 (b.jpg)"
        in fieldmark("export", folder, tmp_path / "out").stdout
    )
    assert "(b.jpg)" in (tmp_path / "out/data-card.txt").read_text()


def test_the_version(fieldmark):
    said = fieldmark("--version")
    assert (said.returncode, said.stdout) == (0, f"fieldmark {version('fieldmark')}\n")


def test_a_name_that_the_console_cannot_spell_is_escaped(fieldmark, moths):
    (moths / "鳥é.jpg").write_text("no")
    said = fieldmark(
        "index", moths, env=os.environ | {"PYTHONIOENCODING": "cp1252"}, encoding="cp1252"
    )
    assert said.returncode == 0 and "Skipped \\u9ce5é.jpg" in said.stdout


def test_a_gpu_that_does_not_work_is_named_and_the_cpu_does_the_work(fieldmark, small):
    said = fieldmark("index", small.store.folder.root, "--device", "cuda:99")
    assert "5 images are ready" in said.stdout
    assert "The GPU (cuda:99) failed" in said.stderr and "with the CPU" in said.stderr


def test_the_app_keeps_uploads_private_and_tells_its_workers_the_device(start_app, taught):
    taught.label({taught.next()[0]: "Newcomer"})
    app = start_app("label", taught.store.folder.root, "--device", "cuda:99")
    sent = httpx.post(f"{app.url}/gradio_api/upload", files={"files": b"x"}, timeout=60)
    private = Path(sent.json()[0]).parents[1]
    assert private.name.startswith("fieldmark-")
    assert sys.platform == "win32" or not private.stat().st_mode & 0o077
    deadline = time.monotonic() + 90
    while taught.status().model_labels < 49:
        assert time.monotonic() < deadline
        time.sleep(0.1)
    assert b"The GPU (cuda:99) failed" in (taught.store.directory / "jobs.log").read_bytes()


def test_quick_commands_load_no_heavy_library():
    program = "import sys, fieldmark.app.cli; print({'numpy', 'gradio', 'torch'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"


def test_every_command_and_option_is_documented():
    manual = (Path(__file__).parents[3] / "docs" / "commands.md").read_text()
    for name, command in typer.main.get_command(cli).commands.items():
        assert f"fieldmark {name}" in manual
        for option in (o for parameter in command.params for o in parameter.opts if o[0] == "-"):
            assert option in manual
