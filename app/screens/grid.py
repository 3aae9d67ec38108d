"""Grid: are all of these the same class?"""

from collections import Counter
from pathlib import PurePosixPath
from typing import Any

from pydantic import BaseModel

from fieldmark.app.model.advice import Advice
from fieldmark.app.model.live import Live
from fieldmark.app.screens.assignments import Assignments
from fieldmark.app.screens.browsing import Filters, next_page
from fieldmark.app.screens.pictures import pictures
from fieldmark.store.directory import Store

MOST_CHOICES = 2000


class PageRequest(BaseModel):
    filters: Filters
    holding: list[str]
    """On this browser's screen, fetched ahead, or answered but not yet delivered."""
    passed: list[str]


def page(
    live: Live, assignments: Assignments, annotator: str, asked: PageRequest
) -> dict[str, Any] | None:
    if (advice := live.advice()) is None:
        return None
    with assignments.lock:
        held = advice.rows_of(assignments.held_by_others(annotator))
        taken = set(advice.items_at(held[~advice.settled[held]]))
        found = next_page(advice, asked.filters, without=taken.union(asked.holding, asked.passed))
        assignments.hold(annotator, "grid", asked.holding + found.paths)
    return {
        "kind": found.kind,
        "label": found.label,
        "class_id": advice.known.id_of(found.label),
        "matching": found.matching,
        "model": advice.model.info.version,
        "examples": _tiles(advice, found.examples),
        "tiles": _tiles(advice, found.paths),
    }


def filter_choices(store: Store) -> dict[str, list[Any]]:
    deepest = store.cache.note("subfolders") or []
    folders = {str(up) for name in deepest for up in PurePosixPath(name, "file").parents} - {"."}
    cells = {cell for columns in store.state.columns().values() for cell in columns.items()}
    sizes = Counter(name for name, _ in cells)
    return {
        "folder": sorted(folders, key=lambda name: (name.count("/"), name))[:MOST_CHOICES],
        "annotator": store.state.annotators(),
        "column": sorted(cell for cell in cells if sizes[cell[0]] <= MOST_CHOICES),
    }


def _tiles(advice: Advice, items: list[str]) -> list[dict[str, Any]]:
    decisions, tiles = advice.store.state.decisions(items), pictures(advice.store, items)
    for tile in tiles:
        said = decisions.get(tile["path"])
        tile["decision"], tile["pinned"] = said and said._asdict(), bool(said and said.is_pinned)
        tile["guess"] = advice.guess(tile["path"])
    return tiles
