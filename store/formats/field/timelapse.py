"""Timelapse's CSV. It refuses columns that its template lacks, so none is added."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

from fieldmark.store.formats import sheets
from fieldmark.store.formats.field.kept_rows import Cells, Kept, kept_in, read_rows, write_rows
from fieldmark.store.formats.field.survey import COUNT_HEADINGS, Frame, Survey
from fieldmark.store.formats.headers import Role
from fieldmark.store.records import TRUSTED, IncomingLabel, loosely
from fieldmark.store.sites import cell, heading_among
from fieldmark.store.words import tallied

TOOL = "Timelapse"
HEADER = ["File", "RelativePath", "DateTime", "Species", "Count"]


def is_its_table(headings: Mapping[str, str]) -> bool:
    return "relativepath" in headings and bool(headings.keys() & {"file", "filename"})


def read_labels(
    sheet: sheets.Sheet, roles: Mapping[str, Role], headings: Mapping[str, str]
) -> list[IncomingLabel]:
    """The folder has a column of its own, and an image has a row for each animal in it."""
    by_path = defaultdict(list)
    for row, kept in read_rows(sheet, roles, TOOL):
        name, folder = row.path.strip(), row.columns.get(headings["relativepath"], "")
        if folder and name and not set(name) & set("\\/"):
            is_whole = folder.replace("\\", "/").rpartition("/")[2] == name
            name = folder if is_whole else f"{folder}/{name}"
        by_path[name].append((row, kept))
    return [_merged(path, *zip(*own, strict=True)) for path, own in by_path.items()]


def _merged(path: str, rows: Sequence[IncomingLabel], kept: Sequence[Kept]) -> IncomingLabel:
    labels = {row.label for row in rows} - {""}
    cells: dict[str, dict[str, None]] = defaultdict(dict)
    for name, text in (pair for row in rows for pair in row.columns.items()):
        cells[name][text] = None
    merged = rows[0]._replace(
        path=path,
        label=min(labels) if len(labels) == 1 else "",
        columns={name: "; ".join(texts) for name, texts in cells.items()},
        has_several=len(labels) > 1,
    )
    return kept[0]._replace(lines=[own.lines[0] for own in kept]).beside(merged)


def write_csv(out: Path, survey: Survey) -> None:
    """The imported rows in their order, and then the frames that had none."""
    frames, kept = survey.as_imported(TOOL)
    usual = next(iter(kept.values()), Kept(TOOL, 0, 0, HEADER, [], "Species", []))
    rows = []
    for frame in frames:
        own = kept.get(frame.path, usual)
        old = own.rows if frame.path in kept else [_new_row(frame, usual.header)]
        rows += _relabelled(old, _counts(survey, frame), own.label_column or "Species")
    write_rows(out, usual.header, rows, separator=",")


def remarks(survey: Survey) -> list[str]:
    guessed = [f.path for f in survey.frames if any(row.source not in TRUSTED for row in f.rows)]
    return tallied({"Frames that a model labelled, which Timelapse's columns cannot show": guessed})


def _new_row(frame: Frame, header: list[str]) -> Cells:
    folder, _, name = frame.path.rpartition("/")
    row = {heading: frame.cells.get(heading, "") for heading in header}
    # Timelapse refuses a flag that is neither true nor false.
    known = {
        ("file", "filename"): name,
        ("relativepath",): folder.replace("/", "\\"),
        ("datetime",): f"{frame.taken:%Y-%m-%d %H:%M:%S}" if frame.taken else "",
        ("deleteflag",): "false",
    }
    return row | {at: text for names, text in known.items() if (at := heading_among(row, names))}


def _counts(survey: Survey, frame: Frame) -> dict[str, int | None]:
    """The frame's classes, with their number where that is known."""
    if seen := survey.sightings(frame):
        return {name: sum(bool(row.box) for row in rows) or None for name, rows in seen.items()}
    return {str(row.label): 0 for row in frame.rows[:1] if not frame.unlabelled}


def _relabelled(rows: list[Cells], counts: dict[str, int | None], column: str) -> list[Cells]:
    """A class takes the rows of one that it replaces, or else an unlabelled row or a new one."""
    by_old: dict[str, list[Cells]] = defaultdict(list)
    for row in rows:
        by_old[_key(row.get(column, ""))].append(row)
    unnamed = by_old.pop("", [])[:1]
    gone = [own for old, own in by_old.items() if old not in map(_key, counts)]
    if gone and 0 in counts.values():  # Nothing is there, so every row was wrong.
        gone = [[row for own in gone for row in own]]
    for name, count in counts.items():
        if _key(name) in by_old:
            continue
        if not gone and not unnamed:
            rows.append(dict(rows[0]))
            unnamed = rows[-1:]
        targets = gone.pop(0) if gone else [unnamed.pop()]
        for row in targets:
            row[column] = name
        if count and len(targets) == 1 and (at := heading_among(targets[0], COUNT_HEADINGS)):
            targets[0][at] = str(count)
    return rows


def written_counts(frame: Frame, label: str) -> list[str] | None:
    """Where the frame has several rows, the counts in those of this class."""
    if not (kept := kept_in(frame.cells, TOOL)) or len(kept.lines) == 1:
        return None
    column = kept.label_column or "Species"
    rows = _relabelled(kept.rows, {label: None}, column)
    return [cell(row, COUNT_HEADINGS) for row in rows if _key(row.get(column, "")) == _key(label)]


def _key(label: str) -> str:
    return loosely(" ".join(label.split()))
