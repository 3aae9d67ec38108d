"""EcoTaxa's TSV."""

from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import chain
from pathlib import Path

from fieldmark.store.boxes import Box
from fieldmark.store.formats import sheets
from fieldmark.store.formats.data_set import plain
from fieldmark.store.formats.field.kept_rows import Cells, Kept, read_rows, write_rows
from fieldmark.store.formats.field.survey import Frame, Survey
from fieldmark.store.formats.headers import Role
from fieldmark.store.records import TRUSTED, IncomingLabel, Prediction, loosely
from fieldmark.store.sites import heading_among

TOOL = "EcoTaxa"
ANNOTATION = "object_annotation_"
CATEGORY, STATUS = f"{ANNOTATION}category", f"{ANNOTATION}status"
HEADER = ["img_file_name", "object_id", CATEGORY, STATUS]
BOX = [f"object_box_{side}" for side in Box._fields]
TYPES = ("[t]", "[f]")
PREFIXES = ("img_", "object_", "sample_", "acq_", "process_")


def is_its_table(headings: Mapping[str, str]) -> bool:
    is_annotated = any(heading.startswith(plain(ANNOTATION)) for heading in headings)
    return is_annotated or headings.keys() >= {"imgfilename", "objectid"}


def read_labels(
    sheet: sheets.Sheet, roles: Mapping[str, Role], headings: Mapping[str, str]
) -> Iterator[IncomingLabel]:
    """Only what a person has validated is a label."""
    status, types = headings.get(plain(STATUS)), list[str]()
    places: dict[tuple[str, ...], int] = {}
    # An export without images names only the objects, after which their files are called.
    path = roles["path"]._replace(usual=[*roles["path"].usual, ("objectid",)])
    for row, kept in read_rows(sheet, {**roles, "path": path}, TOOL):
        if row.path.strip().lower() in TYPES:
            types = kept.lines[0]
            continue
        # A row that is there twice says the same twice.
        place = places.setdefault(tuple(kept.lines[0]), kept.place)
        row = kept._replace(types=types, place=place).beside(row)
        match row.columns.get(status, "").lower() if status else "validated":
            case "validated" | "v":
                yield row
            case "predicted" | "p":
                yield row._replace(source="predicted")
            case _:
                yield row._replace(label="")


def write_tsv(out: Path, survey: Survey) -> None:
    """The imported rows in their order, and then the images that had none. A box is an object."""
    frames, kept = survey.as_imported(TOOL)
    usual = next(iter(kept.values()), Kept(TOOL, 0, 0, HEADER, [], CATEGORY, []))
    stems, rows = Counter(_stem(frame) for frame in survey.frames), list[Cells]()
    for frame in frames:
        own = kept.get(frame.path, usual)
        old = own.rows[0] if frame.path in kept else _new_row(frame, stems)
        said = {row.box: row for row in frame.rows}
        for number, box in enumerate(sorted(filter(None, [*said, *frame.unlabelled])), start=1):
            rows.append(_annotated(_for_box(old, box, number), said.get(box), own.label_column))
        if frame.path in kept or None in (*said, *frame.unlabelled):
            rows.append(_annotated(old, said.get(None), own.label_column))
    types = {
        n: kind for own in kept.values() for n, kind in zip(own.header, own.types, strict=False)
    }
    if types or not kept:
        types = dict.fromkeys(BOX, "[f]") | types
        rows.insert(0, {name: types.get(name, "[t]") for name in chain(usual.header, *rows)})
    write_rows(out, usual.header, rows, separator="\t")


def _stem(frame: Frame) -> str:
    return frame.path.rpartition("/")[2].rpartition(".")[0]


def _new_row(frame: Frame, stems: Counter[str]) -> Cells:
    own = _stem(frame) if stems[_stem(frame)] == 1 else frame.path
    cells = {name: text for name, text in frame.cells.items() if name.startswith(PREFIXES)}
    if CATEGORY not in cells:
        cells.pop(STATUS, None)
    return {"img_file_name": frame.path, "object_id": own} | cells


def _for_box(row: Cells, box: Box, number: int) -> Cells:
    cells = {name: "" if name.startswith(ANNOTATION) else text for name, text in row.items()}
    sides = dict(zip(BOX, (f"{side:.6f}" for side in box), strict=True))
    return cells | {"object_id": f"{row.get('object_id', '')}_box{number}"} | sides


def _annotated(row: Cells, said: Prediction | None, column: str | None) -> Cells:
    """Without a label, a row goes back as it came. So does one that says the same already."""
    if said is None:
        return row
    column, status = column or CATEGORY, heading_among(row, (plain(STATUS),)) or STATUS
    verdict = "validated" if said.source in TRUSTED else "predicted"
    is_same = loosely(" ".join(row.get(column, "").split())) == loosely(str(said.label))
    if is_same and row.get(status, "").lower() in (verdict, verdict[0]):
        return row
    if is_same and said.source == "imported" and status not in row:
        return row | {status: verdict}
    when = (said.labelled_at or "")[:19]
    # The old category's id and lineage would contradict the new one.
    new = {} if is_same else dict.fromkeys(("category_id", "parent_category", "hierarchy"), "")
    new["person_name"] = (said.annotator or "") * (said.source == "expert")
    new |= {
        "person_email": "",
        "date": when[:10].replace("-", ""),
        "time": when[11:].replace(":", ""),
    }
    changed = {ANNOTATION + name: text for name, text in new.items() if ANNOTATION + name in row}
    return row | changed | {column: row[column] if is_same else str(said.label), status: verdict}
