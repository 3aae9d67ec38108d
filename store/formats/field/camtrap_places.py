"""Camtrap DP's deployments: the table's rows with their frames, and all that they lack."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta, tzinfo

from fieldmark.store.formats.field.deployments import (
    ID_HEADINGS,
    LATITUDE,
    LONGITUDE,
    Deployment,
    read_degrees,
)
from fieldmark.store.formats.field.survey import Frame, Survey
from fieldmark.store.formats.field.times import read_time, read_zone
from fieldmark.store.sites import cell, parts_of

ZONE = ("timezone", "tz", "utcoffset", "offset", "zone")
START = ("deploymentstart", "start", "startdate", "starttime", "setupdate")
END = ("deploymentend", "end", "enddate", "endtime", "retrievaldate")
NO_ROW = "Sites without a row in the deployments table"
NO_PLACE = "Sites without a usable 'latitude' and 'longitude' in degrees"
NO_ZONE = "Sites without a usable 'time zone', such as Europe/Brussels or +01:00"
BAD_DATE = "Starts and ends that are not written like 2024-06-01 or 2024-06-01 05:10"
NO_FIT = (
    "Frames that fit none or several of their site's deployments, by 'start', 'end' and 'folder'"
)

Missing = defaultdict[str, list[str]]


@dataclass
class Placed:
    row: Deployment
    id: str
    latitude: float | None
    longitude: float | None
    zone: tzinfo
    start: datetime | None = None
    end: datetime | None = None
    frames: dict[str, datetime] = field(default_factory=dict)

    def zoned(self, time: datetime) -> datetime:
        return time if time.tzinfo else time.replace(tzinfo=self.zone)

    def covers(self, time: datetime) -> bool:
        time = self.zoned(time)
        return (self.start or time) <= time <= (self.end or time)

    @property
    def period(self) -> tuple[datetime, datetime]:
        return self.start or min(self.frames.values()), self.end or max(self.frames.values())


def place_frames(survey: Survey, missing: Missing) -> list[Placed]:
    """The deployments that have frames, or a period in which they took none."""
    by_site, taken = defaultdict[tuple[str, ...], list[Placed]](list), set[str]()
    sites = {parts_of(site) for site in survey.sites.of.values()}
    for row in survey.deployments:
        if parts_of(row.site) in sites or (cell(row.cells, START) and cell(row.cells, END)):
            name = own = row.id or row.site
            while own in taken:
                own = f"{name}-{len(by_site[parts_of(row.site)]) + 1}" if own == name else f"{own}+"
            taken.add(own)
            by_site[parts_of(row.site)].append(_read(row, own, missing))
    for frame in survey.frames:
        if not (rows := by_site.get(parts_of(site := survey.sites.of[frame.path]))):
            missing[NO_ROW].append(site)
        elif frame.taken:
            fitting = [own for own in _named(frame, rows) if own.covers(frame.taken)]
            if len(fitting) == 1:
                fitting[0].frames[frame.path] = fitting[0].zoned(frame.taken)
            elif frame.is_usable:
                missing[NO_FIT].append(f"{frame.path} at {frame.taken}")
    return [
        own for rows in by_site.values() for own in rows if own.frames or (own.start and own.end)
    ]


def _named(frame: Frame, rows: list[Placed]) -> list[Placed]:
    """Those that the frame's column or folder names, or else all."""
    given, folder = cell(frame.cells, ID_HEADINGS), "/".join(("", *parts_of(frame.path)))
    by_folder = (
        own for own in rows if "/".join(("", *parts_of(own.row.folder or own.row.id), "")) in folder
    )
    return [own for own in rows if given and own.row.id == given] or list(by_folder) or rows


def _read(row: Deployment, name: str, missing: Missing) -> Placed:
    latitude = read_degrees(cell(row.cells, LATITUDE), "NS", 90)
    longitude = read_degrees(cell(row.cells, LONGITUDE), "EW", 180)
    zone = read_zone(cell(row.cells, ZONE))
    missing[NO_PLACE] += [row.site] * (latitude is None or longitude is None)
    missing[NO_ZONE] += [row.site] * (zone is None)
    placed = Placed(row, name, latitude, longitude, zone or UTC)
    for headings in (START, END):
        if not (text := cell(row.cells, headings)):
            continue
        if (time := read_time(text)) is None:
            missing[BAD_DATE].append(f"{text} in {row.origin}")
        elif headings is START:
            placed.start = placed.zoned(time)
        else:
            # The whole of the last day, also where a spreadsheet has added midnight to it.
            is_day = not time.tzinfo and time.time() == datetime.min.time()
            placed.end = placed.zoned(time + timedelta(days=1, seconds=-1) * is_day)
    return placed
