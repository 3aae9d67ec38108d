"""The map is slow to draw, so the screen asks for it and the worker draws it."""

import numpy as np

from fieldmark.app.model import Model
from fieldmark.engine.arrays import Floats
from fieldmark.engine.layout import flat_map
from fieldmark.store.location import Store


def map_places(store: Store) -> Floats | None:
    """Where the live model's images lie, or None while the map is being drawn."""
    if (info := store.cache.model_info()) is None:
        return None
    if (data := store.cache.map(info.recipe, info.pool)) is None:
        store.cache.set_note("map wanted", True)
        return None
    return np.frombuffer(data, np.float32).reshape(-1, 2)


def draw_map_if_wanted(store: Store) -> None:
    if store.cache.note("map wanted") and (published := store.cache.model()):
        info, data = published
        if store.cache.map(info.recipe, info.pool) is None:
            places = flat_map(Model.from_bytes(data).snapshot.points)
            store.cache.set_map(info.recipe, info.pool, places.astype(np.float32).tobytes())
        store.cache.set_note("map wanted", False)
