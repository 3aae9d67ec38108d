"""A second pass over the bursts of fixed cameras, which embeds a crop around what moves."""

import time
from collections.abc import Collection, Iterator, Mapping
from functools import partial

import numpy as np

from fieldmark.app.embedding import vectors
from fieldmark.app.embedding.batches import load_embedder
from fieldmark.app.embedding.indexing import in_threads
from fieldmark.app.embedding.recipe import Recipe
from fieldmark.app.embedding.takes import Take, project_takes
from fieldmark.engine import backbone
from fieldmark.engine.arrays import Floats
from fieldmark.engine.backbone.embedder import as_pixels
from fieldmark.store.boxes import Box
from fieldmark.store.cache.cache import Cache
from fieldmark.store.directory import Store
from fieldmark.store.errors import UnreadableImageError
from fieldmark.store.images.decode import decoded
from fieldmark.store.images.folder import ImageFolder
from fieldmark.store.records import ImageFile

# Each time, the pool's spaces are rebuilt.
ANNOUNCE_EVERY_SECONDS = 60
NO_SUBJECT = b""


def embed_subjects(
    store: Store, recipe: Recipe | None = None, among: Collection[str] | None = None
) -> Iterator[tuple[int, int]]:
    """Yields the frames done and to do. With `among`, only takes with one of those paths."""
    live, cache = Recipe.of(store), store.cache
    recipe, pool = recipe or live, cache.pool_revision()
    takes, stored = project_takes(cache), cache.embeddings_under(recipe.subjects_key)
    missing = [take for take in takes if not take.keys() <= stored.keys()]
    if stale := stored.keys() - {key for take in takes for key in take}:
        with cache.transaction():
            cache.drop_embeddings([stored[key][0] for key in stale])
            cache.note_pool_change()
            pool = cache.pool_revision()
    if among is not None:
        missing = [take for take in missing if any(paths[0] in among for paths in take.values())]
    if missing and (projection := vectors.stored_projection(cache, recipe)) is not None:
        # Kept in the cache, since this run may be stopped before it says so.
        cache.set_note("unannounced subjects", True)
        work = partial(describe_take, recipe, store.folder, projection)
        done, total, announced = 0, sum(map(len, missing)), time.monotonic()
        for found in in_threads(work, (_frames(cache, take) for take in missing)):
            cache.add_embeddings(recipe.subjects_key, found)
            done += len(found)
            if recipe == live and time.monotonic() - announced > ANNOUNCE_EVERY_SECONDS:
                cache.note_pool_change()
                announced = time.monotonic()
            yield done, total
    with cache.transaction():
        is_undisturbed = pool == cache.pool_revision()
        if recipe == live and cache.note("unannounced subjects"):
            cache.set_note("unannounced subjects", False)
            cache.note_pool_change()
        if recipe == live and is_undisturbed:
            cache.set_note("subjects", [recipe.key, cache.pool_revision()])


def _frames(cache: Cache, take: Take) -> dict[str, ImageFile]:
    """None if one has gone meanwhile."""
    files = cache.files_at(paths[0] for paths in take.values())
    frames = {key: files[paths[0]] for key, paths in take.items() if paths[0] in files}
    return frames if len(frames) == len(take) else {}


def describe_take(
    recipe: Recipe, folder: ImageFolder, projection: Floats, frames: Mapping[str, ImageFile]
) -> dict[str, bytes]:
    """Each frame's new embedding. Each is decoded twice, so that only one is in memory."""
    subjects, embedder = backbone.subjects, load_embedder(recipe)
    paths = [folder.locate(frame) for frame in frames.values()]
    nothing, sketches, pixels = dict.fromkeys(frames, NO_SUBJECT), [], []
    try:
        for path in paths:
            with decoded(path, at_least=subjects.SIDE) as [picture]:
                sketches.append(subjects.sketch(picture))
        if not sketches or not (found := subjects.find_subjects(np.stack(sketches))):
            return nothing
        for path, crop in zip(paths, found.crops, strict=True):
            with decoded(path, [Box(*crop)], at_least=embedder.side) as [picture]:
                pixels.append(as_pixels(picture, embedder.side))
    except UnreadableImageError:
        folder.check_connected()
        return nothing
    crops = embedder.describe(embedder.features(np.stack(pixels)), projection)
    described = subjects.described(np.hstack(crops), found.presence)
    data = map(vectors.as_bytes, *np.hsplit(described, [crops.vectors.shape[1]]))
    return {key: own or NO_SUBJECT for key, own in zip(frames, data, strict=True)}
