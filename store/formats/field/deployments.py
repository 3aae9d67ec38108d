"""The deployments table: where each camera stood, and when."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from fieldmark.store.directory import Store
from fieldmark.store.errors import InputError
from fieldmark.store.formats import sheets
from fieldmark.store.formats.headers import Role
from fieldmark.store.sites import SITE_HEADINGS, Sites, cell, find_sites, parts_of

USUAL_NAMES = ("deployments.csv", "deployments.tsv", "deployments.xlsx")
ID_HEADINGS = ("deploymentid", "deployment")
FOLDER_HEADINGS = ("folder", "directory", "relativepath", "path")
LATITUDE = ("latitude", "lat", "decimallatitude")
LONGITUDE = ("longitude", "lon", "long", "lng", "decimallongitude")
ANGLE = re.compile(r"([+-]?)([\d.]+(?:E[+-]\d+)?) *(?:° *(?:([\d.]+) *' *(?:([\d.]+) *\")?)?)?")
TYPED_MARKS = str.maketrans(",º\N{MINUS SIGN}\N{PRIME}\N{DOUBLE PRIME}", ".°-'\"")


class Deployment(NamedTuple):
    site: str
    id: str
    """Empty if the table gives none. So is the folder."""
    folder: str
    cells: Mapping[str, str]
    origin: str


def usual_table(store: Store) -> Path | None:
    return next((file for n in USUAL_NAMES if (file := store.folder.root / n).is_file()), None)


def read_deployments(path: Path | None) -> list[Deployment]:
    if path is None:
        return []
    if not path.is_file():
        raise InputError(f"No deployments table {path}.")
    names = [(heading,) for heading in (*SITE_HEADINGS, *FOLDER_HEADINGS)]
    roles = {"site": Role(names), "latitude": Role([LATITUDE])}
    sheet = sheets.find_table(path, roles)
    if not roles["site"].places(sheet.top[0][1]):
        raise InputError(f"{path.name} has no column that names the sites. Head one 'site'.")
    found = []
    for origin, cells in sheets.records(sheet, roles):
        own, folder = cell(cells, ID_HEADINGS), cell(cells, FOLDER_HEADINGS)
        if site := cell(cells, SITE_HEADINGS) or folder:
            found.append(Deployment(site, own, folder, cells, origin))
    return found


def sites_of(
    store: Store,
    paths: Iterable[str],
    columns: Mapping[str, Mapping[str, str]],
    deployments: Sequence[Deployment],
) -> Sites:
    known = {name: row.site for row in deployments for name in (row.site, row.id) if name}
    by_folder: dict[tuple[str, ...], Deployment] = {}
    for row in (row for row in deployments if row.folder):
        if (first := by_folder.setdefault(parts_of(row.folder), row)).site != row.site:
            raise InputError(f"{row.origin}: the folder {row.folder!r} is {first.site!r} already.")
        known[row.folder] = row.site
    classes = [own.name for own in store.state.classes()]
    return find_sites(paths, columns, known=known, classes=classes, root=store.folder.name)


def read_degrees(text: str, sides: str, most: int) -> float | None:
    """From -44.725, 44,725 S or 44°43'30"S. `sides` is NS or EW."""
    text = text.upper().translate(TYPED_MARKS)
    if not (angle := ANGLE.fullmatch(text.strip(f"{sides} "))):
        return None
    try:
        degrees, minutes, seconds = map(float, angle.groups("0")[1:])
    except ValueError:
        return None
    size = round(degrees + minutes / 60 + seconds / 3600, 8)
    if size > most or (angle[1] == "-" and sides[0] in text):
        return None
    return -size if angle[1] == "-" or sides[1] in text else size
