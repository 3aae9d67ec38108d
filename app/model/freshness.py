"""Whether the published model is up to date."""

from fieldmark.app.embedding.recipe import Recipe
from fieldmark.store.directory import Store


def covers_pool(store: Store) -> bool:
    """Whether it knows exactly the images that are embedded now."""
    info = store.cache.model_info()
    now = (Recipe.of(store.labels).key, store.cache.pool_revision())
    return info is not None and (info.recipe, info.pool) == now


def is_current(store: Store) -> bool:
    """Whether it also knows every label."""
    info = store.cache.model_info()
    return info is not None and info.revision == store.labels.revision() and covers_pool(store)


def is_changing_backbone(store: Store) -> bool:
    """Whether it is of an earlier backbone, and must serve until the new one has every image."""
    cache, key = store.cache, Recipe.of(store.labels).key
    info = cache.model_info()
    return bool(info and info.recipe != key and cache.count_embedded(key) < cache.count_images())
