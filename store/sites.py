"""Where each frame was taken: by an imported column, a deployments table, or its folder."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple

from fieldmark.store.boxes import parse_item
from fieldmark.store.records import folder_of, loosely

# Without letter case and punctuation, the surest first.
SITE_HEADINGS = (
    *("site", "sitename", "siteid", "station", "stationname", "stationid", "locationname"),
    *("location", "locationid", "placename", "deployment", "deploymentid"),
)
# What a camera calls its folders, and what people call a card.
CARD = re.compile(
    r"(?-i:[1-9]\d\d[A-Z0-9_]{5})|dcim|(sd|card|sd[\W_]?card)[\W_]*(\d.*|[a-z])?", re.I
)
NO_PLACE = re.compile(
    r"(check|visit|retrieval|download|batch|round)[\W_]*\d.*|images|photos|pictures|train|val|test"
    r"|20\d\d[\W_]?[01]\d[\W_]?[0-3]\d(\D.*)?|20\d\d[\W_][01]\d|\d\d?[\W_]\d\d?[\W_]20\d\d",
    re.IGNORECASE,
)
# Stations are numbered so too. It is a period only where another folder can be the site.
PERIOD = re.compile(r"20[0-3]\d|(deployment|season|session)[\W_]*\d.*", re.IGNORECASE)


class Sites(NamedTuple):
    of: dict[str, str]
    """Each frame's site, by path."""
    guessed: set[str]
    """The sites that only their folders' names speak for."""
    has_cards: bool
    """Whether any folder is named as a camera's card is."""


def find_sites(
    paths: Iterable[str],
    columns: Mapping[str, Mapping[str, str]],
    *,
    known: Mapping[str, str],
    classes: Collection[str],
    root: str,
) -> Sites:
    """`known` gives the site that a folder or deployment stands for. `root` names the top."""
    folders = {path: folder_of(path) for path in paths}
    distinct = set(folders.values())
    listed = {parts_of(name): site for name, site in known.items()}
    by_folder, guessed = _by_layout(distinct, classes, root), set[str]()
    told = {folder: site for folder in distinct if (site := _listed(f"{root}/{folder}", listed))}
    found, beside = {}, defaultdict(set)
    for path in sorted(folders.keys() & columns.keys()):
        if name := cell(columns[path], SITE_HEADINGS):
            found[path] = listed.setdefault(parts_of(name), name)
            beside[by_folder[folders[path]]].add(found[path])
    # A frame that the imported table left out is where all the others of its folder are.
    shared = {place: min(names) for place, names in beside.items() if len(names) == 1}
    for path in folders.keys() - found.keys():
        place = by_folder[folders[path]]
        if not (site := told.get(folders[path]) or shared.get(place)):
            guessed.add(site := place)
        found[path] = site
    has_cards = any(CARD.fullmatch(name) for folder in distinct for name in folder.split("/"))
    return Sites(found, guessed, has_cards)


def by_frame(columns: Mapping[str, Mapping[str, str]]) -> dict[str, Mapping[str, str]]:
    """A table of boxes gives a frame's site and time on the rows of its boxes."""
    found: dict[str, Mapping[str, str]] = {}
    for item, cells in columns.items():
        path, box = parse_item(item)
        found[path] = {**cells, **found.get(path, {}), **({} if box else cells)}
    return found


def cell(cells: Mapping[str, str], headings: tuple[str, ...]) -> str:
    """The text under the first of these headings that has any, however it is spelt."""
    return next((text for n in _among(tuple(cells), headings) if (text := cells[n].strip())), "")


def heading_among(cells: Mapping[str, str], headings: tuple[str, ...]) -> str | None:
    return next(iter(_among(tuple(cells), headings)), None)


@lru_cache(maxsize=256)
def _among(names: tuple[str, ...], headings: tuple[str, ...]) -> list[str]:
    bare = {re.sub(r"\(.*\)|[\W_]", "", name).lower(): name for name in reversed(names)}
    return [bare[heading] for heading in headings if heading in bare]


@lru_cache(maxsize=4096)
def parts_of(folder: str) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, re.split(r"[\\/]", loosely(folder)))))


def _listed(folder: str, listed: Mapping[tuple[str, ...], str]) -> str | None:
    """By the longest run of names in the folder's path that is listed, and then the deepest."""
    parts = parts_of(folder)
    ends = range(len(parts), 0, -1)
    runs = (parts[end - size : end] for size in ends for end in ends if end >= size)
    return next((listed[run] for run in runs if run in listed), None)


def _by_layout(folders: set[str], classes: Collection[str], root: str) -> dict[str, str]:
    """What is left of each folder's path without cards, dates, classes and a common parent."""
    names, levels = set(map(loosely, classes)), defaultdict(set)
    for folder in folders:
        for depth, name in enumerate(folder.split("/")):
            levels[depth].add(loosely(name))
    # One station may be called Badger.
    of_classes = {depth for depth, own in levels.items() if 2 * len(own & names) > len(own)}
    places = {
        folder: [
            name
            for depth, name in enumerate(folder.split("/"))
            if name and depth not in of_classes
            if not (CARD.fullmatch(name) or NO_PLACE.fullmatch(name))
        ]
        for folder in folders
    }
    named = [place for place in places.values() if place]
    parent = list(takewhile(lambda level: len(set(level)) == 1, zip(*named, strict=False)))
    found = {}
    for folder, place in places.items():
        own = place[len(parent) :]
        own = [name for name in own if not PERIOD.fullmatch(name)] or own or place[-1:]
        found[folder] = "/".join(own) or root
    return found
