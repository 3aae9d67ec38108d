"""Hugging Face's imagefolder: images beside a metadata file."""

import json
import re
from collections import defaultdict
from pathlib import Path

from fieldmark.store.errors import InputError
from fieldmark.store.formats.copies import place_images
from fieldmark.store.formats.data_set import DataSet, incoming, parse_json, read_text, standard
from fieldmark.store.records import IncomingLabel

METADATA = ("metadata.jsonl", "metadata.csv", "metadata.parquet")
DATE = re.compile(r"\d{4}-\d\d-\d\d([T ][\d:+Z-]+)?")
SPLIT_FOLDERS = {"": "train", "train": "train", "val": "validation", "test": "test"}


def write_imagefolder(out: Path, data: DataSet) -> None:
    # Numbered, since the loader takes a word such as "test" in any name for a split.
    stems = {
        row.item: f"{SPLIT_FOLDERS[data.splits.get(row.item, '')]}/{number:07}"
        for number, row in enumerate(data.rows)
    }
    copies, lines = place_images(out, data, stems), defaultdict(list)
    records = list(data.records())
    # The loader refuses a column that it takes for dates in one split and for text in another.
    for column in set(data.header) - {"label"}:
        dated = [r for r in records if isinstance(r[column], str) and DATE.fullmatch(r[column])]
        for record in dated if len(dated) < len(records) else ():
            record[column] += " "
    for row, record in zip(data.rows, records, strict=True):
        folder, _, name = copies[row.item].partition("/")
        lines[folder].append(json.dumps({"file_name": name} | record) + "\n")
    for folder, own in lines.items():
        (out / folder / METADATA[0]).write_text("".join(own))


def metadata_files(folder: Path) -> list[Path]:
    found = (file for name in METADATA for up in ("", "*/") for file in folder.glob(up + name))
    return sorted(filter(Path.is_file, found))


def read_json_lines(file: Path, label_column: str | None = None) -> list[IncomingLabel]:
    """Paths are the originals' where an export names them, and else relative to the file."""
    rows = []
    for number, line in enumerate(read_text(file).split("\n"), start=1):
        if line.strip():
            record = parse_json(line, origin := f"{file.name}, line {number}")
            record = {standard(k): v for k, v in record.items()} if isinstance(record, dict) else {}
            if not record.keys() & {"file_name", "path"}:
                raise InputError(f"{origin} has no 'file_name'.")
            if label_column:
                record["label"] = record.pop(standard(label_column))
            name = record.pop("file_name", None)
            is_ours = "path" in record and ("source" in record or name is None)
            rows.append(incoming(record if is_ours else record | {"path": name}, origin))
    return rows
