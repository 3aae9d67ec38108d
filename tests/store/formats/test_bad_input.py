import contextlib
import json
import random
import subprocess
import sys
import zipfile

import openpyxl
import pyarrow as pa
import pyarrow.parquet
import pytest

from fieldmark.app import FieldmarkError
from fieldmark.store.formats.class_lists import read_class_list
from fieldmark.store.formats.reading import source_choices
from fieldmark.store.formats.tables import read_table

CAPPED = """
import resource, sys, pathlib
resource.setrlimit(resource.RLIMIT_DATA, (1500 * 10**6,) * 2)
from fieldmark.store.errors import InputError
from fieldmark.store.formats.tables import read_table
for name in sys.argv[1:]:
    try:
        list(read_table(pathlib.Path(name)))
    except InputError as error:
        print(error)
"""


def repeated_parquet(file, text, rows, groups=1, **options):
    column = pa.DictionaryArray.from_arrays(pa.repeat(pa.scalar(0, pa.int8()), rows), [text])
    table = pa.table({"path": column, "label": column})
    options |= {"compression": "zstd", "store_schema": False}
    with pyarrow.parquet.ParquetWriter(file, table.schema, **options) as writer:
        for _ in range(groups):
            writer.write_table(table)
    return file


def workbook_with(file, rows):
    workbook = openpyxl.Workbook()
    workbook.active.append(["path", "label"])
    workbook.save(plain := file.with_suffix(".plain"))
    with zipfile.ZipFile(plain) as old, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b"</sheetData>", rows + b"</sheetData>"))
    return file


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces a cap on memory")
def test_small_files_that_would_fill_the_memory_are_refused(tmp_path):
    files = [
        repeated_parquet(tmp_path / "long.parquet", "a.jpg", 10**6, groups=20),
        repeated_parquet(tmp_path / "wide.parquet", "a" * 500_000, 50_000),
        workbook_with(tmp_path / "dense.xlsx", b"<row>" + b"<c/>" * 10**7 + b"</row>"),
        workbook_with(tmp_path / "sparse.xlsx", b'<row><c r="XFD2"><v>1</v></c></row>' * 10**5),
    ]
    assert all(file.stat().st_size < 200_000 for file in files)
    done = subprocess.run([sys.executable, "-c", CAPPED, *files], capture_output=True, text=True)
    assert done.stdout.count("is too large to read") == len(files), done.stdout + done.stderr


def test_parquet_in_a_delta_encoding_is_read_within_the_same_bounds(tmp_path):
    def read(text):
        table = pa.concat_tables([pa.table({"path": [text], "label": [None]})] * 2000)
        options = {"use_dictionary": False, "column_encoding": {"path": "DELTA_BYTE_ARRAY"}}
        pyarrow.parquet.write_table(
            table, file := tmp_path / "in.parquet", compression="zstd", **options
        )
        return [row for _, row in read_table(file)]

    assert read("a.jpg") == [{"path": "a.jpg", "label": ""}] * 2000
    with pytest.raises(FieldmarkError, match="too large"):
        read("a" * 10**5)


@pytest.mark.parametrize("name", ["in.json", "in.jsonl"])
def test_a_number_of_thousands_of_digits_is_refused(small, tmp_path, name):
    (tmp_path / name).write_text('{"labels": {"a.jpg": ' + "9" * 5000 + "}}")
    with pytest.raises(FieldmarkError, match="5,000 digits"):
        small.import_labels(tmp_path / name)


FLAT = {"image": "a.jpg", "choice": {"choices": ["X"]}, "annotation_id": 1, "lead_time": 1}
BOX = {"conf": 0.5, "bbox": [0, 0, 1, 1]}
TOOLS = {
    "timelapse.csv": "File,RelativePath,Species\nb.jpg,north,X\nb.jpg,south,Y\n",
    "ecotaxa.tsv": "object_id\tobject_annotation_category\n[t]\t[t]\nnorth/b\tX\n",
    "flat.json": json.dumps([FLAT]),
    "metadata.jsonl": '{"file_name": "a.jpg", "label": "X"}',
    "md.json": json.dumps({"images": [{"file": "a.jpg", "detections": [BOX | {"category": "1"}]}]}),
    "results.json": json.dumps([BOX | {"image_id": "a.jpg"}]),
    "boxes.json": json.dumps(
        {
            "images": [{"id": 1, "file_name": "a.jpg", "width": 16, "height": 12}],
            "annotations": [
                {"image_id": 1, "segmentation": [[1, 1, 5, 1, 5, 5]], "source": "expert"}
            ],
        }
    ),
    "boxes.csv": "path,label,xmin,ymin,xmax,ymax\na.jpg,X,1,2,8,9\n",
    "café.xml": "<annotation><object><bndbox><xmin>1</xmin><ymin>1</ymin><xmax>5</xmax>"
    "<ymax>5</ymax></bndbox></object></annotation>",
}
ODD = [None, True, -1, 1e999, "", "\0", "\ud800", "://[", "/data/local-files", [], [[]], {}, [{}]]


def with_an_odd_value(value, lots):
    if not isinstance(value, list | dict) or not value or lots.random() < 0.1:
        return lots.choice(ODD)
    key = lots.choice(list(value) if isinstance(value, dict) else range(len(value)))
    value[key] = with_an_odd_value(value[key], lots)
    return value


def damaged(content, is_json, lots):
    if is_json and lots.random() < 0.8:
        return json.dumps(with_an_odd_value(json.loads(content), lots)).encode()
    start = lots.randrange(len(content))
    patch = lots.choice([b"", b'"', b",", b"\n", b"\r", b"\0", b"\t", lots.randbytes(1)])
    return content[:start] + patch + content[start + lots.choice([0, 1, 1, 1, 9]) :]


def test_a_damaged_file_is_read_or_refused_and_then_nothing_is_stored(small, tmp_path):
    small.label({"a.jpg": "X", "north/b.jpg": "Y"})
    (samples := tmp_path / "samples").mkdir()
    for format, suffix in {"csv": "", "xlsx": "", "parquet": "", "coco": ".json"}.items():
        small.export(samples / f"out.{format}{suffix}", format)
    small.export(samples / "tasks.json", "label-studio")
    small.export(tmp_path / "set", "fiftyone")
    (tmp_path / "set/labels.json").rename(samples / "labels.json")
    for name, text in TOOLS.items():
        (samples / name).write_text(text)
    small.editor().undo()
    lots, refused = random.Random(0), 0
    for file in sorted(set(samples.iterdir()) - set(samples.glob("*.txt"))):
        sound = file.read_bytes()
        for _ in range(40):
            file.write_bytes(damaged(sound, "json" in file.suffix, lots))
            for read in (source_choices, read_class_list):
                with contextlib.suppress(FieldmarkError):
                    read(file)
            try:
                small.import_labels(file, dry_run=True)
            except FieldmarkError:
                refused += 1
                with pytest.raises(FieldmarkError):
                    small.import_labels(file)
    assert refused > 100
    assert small.labels() == {}
