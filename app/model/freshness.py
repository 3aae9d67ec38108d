"""Whether the embeddings and the published model are up to date."""

from fieldmark.app.embedding.recipe import Recipe
from fieldmark.store.directory import Store


def is_all_embedded(store: Store) -> bool:
    return store.cache.count_embedded(Recipe.of(store).key) == store.cache.count_images()


def lacks_subjects(store: Store) -> bool:
    """Whether every frame is embedded, and the bursts have not been looked through since."""
    now = [Recipe.of(store).key, store.cache.pool_revision()]
    return is_all_embedded(store) and store.cache.note("subjects") != now


def covers_pool(store: Store) -> bool:
    """Whether the model knows exactly the items that are embedded now."""
    info, now = store.cache.model_info(), (Recipe.of(store).key, store.cache.pool_revision())
    return bool(info and info.id and (info.recipe, info.pool) == now)


def is_current(store: Store) -> bool:
    """Whether it also knows every label."""
    info = store.cache.model_info()
    return info is not None and info.revision == store.log.revision() and covers_pool(store)


def may_train(store: Store) -> bool:
    """The model of an earlier backbone serves until the new one has embedded everything."""
    info, key = store.cache.model_info(), Recipe.of(store).key
    is_changing = info and info.id and info.recipe != key and not is_all_embedded(store)
    return bool(store.cache.count_embedded(key)) and not is_changing
