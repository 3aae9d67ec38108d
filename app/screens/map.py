"""Map: what is in here that I have not seen?"""

from typing import Any

from fieldmark.app.model.freshness import covers_pool
from fieldmark.app.model.live import Live
from fieldmark.app.quality import surveys


def dots(live: Live) -> list[list[Any]] | None:
    """Rows of x, y, path, id, class, confidence and whether labelled. None until drawn."""
    store = live.store
    advice = live.advice() if covers_pool(store) else None
    if advice is None or (places := surveys.ready(store, "the map")) is None:
        return None
    awaited, rows = set(advice.awaited), []
    for item, file in store.cache.files_at(places).items():
        row = advice.model.rows.get(item)
        own = None if row is None else advice.known.get(int(advice.standings.class_ids[row]))
        guess = None if item in awaited else advice.guess(item)
        label, sure = (own.name, 1) if own else guess or ("", 0)
        rows.append([*places[item], item, file.content, label, round(sure, 2), bool(own)])
    return rows
