"""Every frame of a project, labelled or not, with its site and time: what field formats hold."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from math import inf
from pathlib import Path

from fieldmark.store.boxes import Box, parse_item
from fieldmark.store.directory import Store
from fieldmark.store.formats.field.deployments import (
    Deployment,
    read_deployments,
    sites_of,
    usual_table,
)
from fieldmark.store.formats.field.kept_rows import Kept, kept_in
from fieldmark.store.formats.field.times import read_time
from fieldmark.store.labels.classes import Classes
from fieldmark.store.records import ImageFile, Prediction
from fieldmark.store.sites import Sites, by_frame, cell
from fieldmark.store.words import tallied

USUAL_GAP_MINUTES = 30
TIME_HEADINGS = (
    "datetime",
    "timestamp",
    "datetimeoriginal",
    "datecaptured",
    "capturetime",
    "taken",
)
COUNT_HEADINGS = ("count", "individualcount", "individuals", "numberofanimals", "number")


@dataclass(frozen=True)
class Frame:
    path: str
    file: ImageFile | None
    """None if only its labels are left."""
    cells: Mapping[str, str]
    rows: Sequence[Prediction]
    unlabelled: Sequence[Box | None]
    """Its items that are usable and have no label to hand in."""

    @property
    def is_usable(self) -> bool:
        return bool(self.file and (self.rows or self.unlabelled))

    @cached_property
    def written_time(self) -> str:
        """As imported. A date alone is no time."""
        parts = cell(self.cells, ("date",)), cell(self.cells, ("time",))
        texts = cell(self.cells, TIME_HEADINGS), " ".join(parts) * bool(parts[0])
        return next((text for text in texts if re.search(r"\d:\d\d", text)), "")

    @cached_property
    def taken(self) -> datetime | None:
        """An imported time comes first, since that is where a wrong clock is put right."""
        texts = self.written_time, self.file and self.file.taken
        return next(filter(None, map(read_time, filter(None, texts))), None)


@dataclass(frozen=True)
class Survey:
    store: Store
    frames: Sequence[Frame]
    classes: Classes
    gap: timedelta
    table: Path | None

    @cached_property
    def deployments(self) -> list[Deployment]:
        return read_deployments(self.table)

    @cached_property
    def sites(self) -> Sites:
        columns = {frame.path: frame.cells for frame in self.frames}
        return sites_of(self.store, columns, columns, self.deployments)

    def remarks(self) -> list[str]:
        """What a table of sites and times rests on, where that could mislead."""
        cameras, sites = defaultdict(set), self.sites
        for frame in self.frames:
            if frame.file and frame.file.camera:
                cameras[sites.of[frame.path]].add(frame.file.camera)
        return tallied(
            {
                "Frames with something still unlabelled, whose animals may be missing": [
                    frame.path for frame in self.frames if frame.unlabelled
                ],
                "Labelled frames left out, since their files are missing": [
                    frame.path for frame in self.frames if not frame.file and not frame.taken
                ],
                "Frames whose imported time is unclear, so that the camera's is used": [
                    frame.path
                    for frame in self.frames
                    if frame.written_time and frame.taken and not read_time(frame.written_time)
                ],
                "Sites named after their folders": sorted(sites.guessed),
                "Folders taken for one site, though several cameras filled them": sorted(
                    site for site in sites.guessed if len(cameras[site]) > 1
                ),
            }
        )

    def as_imported(self, tool: str) -> tuple[list[Frame], dict[str, Kept]]:
        """The frames in the order of this tool's tables, then the others. And their rows there."""
        kept = {frame.path: own for frame in self.frames if (own := kept_in(frame.cells, tool))}
        places = {path: (own.table, own.place) for path, own in kept.items()}
        return sorted(self.frames, key=lambda frame: places.get(frame.path, (inf, 0))), kept

    def sightings(self, frame: Frame) -> dict[str, list[Prediction]]:
        """A frame's rows by class, without those that say nothing is there."""
        found = defaultdict(list)
        for row in frame.rows:
            if not self.classes[str(row.label)].is_nothing:
                found[str(row.label)].append(row)
        return found


def survey_of(
    store: Store, rows: Sequence[Prediction], gap_minutes: float | None, table: Path | None
) -> Survey:
    files, columns = store.cache.files(), by_frame(store.state.columns(with_kept_rows=True))
    files |= {file.path: store.folder.dated(file) for file in store.cache.undated()}
    labelled, unlabelled = defaultdict(list), defaultdict[str, list[Box | None]](list)
    for row in rows:
        labelled[row.path].append(row)
    done = {row.item for row in rows} | store.state.with_status("unusable").keys()
    for item in store.cache.readable_items():
        path, box = parse_item(item)
        unlabelled[path] += [] if item in done else [box]
    frames = [
        Frame(path, files.get(path), columns.get(path, {}), labelled[path], unlabelled[path])
        for path in sorted({*labelled, *unlabelled, *(columns.keys() & files.keys())})
    ]
    gap = timedelta(minutes=USUAL_GAP_MINUTES if gap_minutes is None else gap_minutes)
    return Survey(store, frames, store.state.classes(), gap, table or usual_table(store))
