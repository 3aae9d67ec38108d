"""Running the backbone: once over every image, and again over a capped number of second views."""

import random
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import numpy as np
import safetensors.numpy

from fieldmark.app.recipe import Recipe
from fieldmark.engine.backbone import Backbone, Features, describe, fit_projection
from fieldmark.engine.views import second_view
from fieldmark.engine.weights import BackboneError
from fieldmark.store.decode import decode
from fieldmark.store.errors import FieldmarkError, UnreadableImageError
from fieldmark.store.location import Store
from fieldmark.store.records import ImageFile

BATCH = 8
FIRST_IMAGES = 100
MOST_VIEWS = 1000


@lru_cache(maxsize=1)
def load_backbone(recipe: Recipe) -> Backbone:
    try:
        return Backbone(recipe.backbone, Path(recipe.weights) if recipe.weights else None)
    except BackboneError as error:
        raise FieldmarkError(str(error)) from error


def stored_projection(store: Store, recipe: Recipe) -> np.ndarray | None:
    data = store.cache.projection(recipe.key)
    return safetensors.numpy.load(data)["projection"] if data else None


def embed_missing(store: Store) -> Iterator[tuple[int, int]]:
    """Embed and store batch by batch, yielding the files done and the files to do in all."""
    recipe = Recipe.of(store.labels)
    files = _in_useful_order(store, store.cache.unembedded(recipe.key))
    waiting: list[tuple[list[str], Features]] = []
    projection = stored_projection(store, recipe)
    for start in range(0, len(files), BATCH):
        done = min(start + BATCH, len(files))
        if batch := _run_backbone(store, recipe, files[start:done]):
            waiting.append(batch)
        # Nothing can be stored until there are enough images to fit the projection on.
        enough = done == len(files) or sum(len(hashes) for hashes, _ in waiting) >= FIRST_IMAGES
        if projection is None and waiting and enough:
            fitted = {"projection": fit_projection([features for _, features in waiting])}
            store.cache.offer_projection(recipe.key, safetensors.numpy.save(fitted))
            projection = stored_projection(store, recipe)
        while projection is not None and waiting:
            store.cache.add_embeddings(recipe.key, _as_rows(*waiting.pop(), projection))
        yield done, len(files)


def embed_views(store: Store) -> Iterator[int]:
    """Embed the second views that are missing, yielding how many each batch held."""
    recipe = Recipe.of(store.labels)
    projection = stored_projection(store, recipe)
    done = store.cache.embedded(recipe.views_key)
    # Content hashes are as good as random, so the lowest are a fair and lasting sample.
    files = {str(file.hash): file for file in store.cache.embedded(recipe.key)}
    wanted = sorted(files.keys() - {file.hash for file in done})[: max(MOST_VIEWS - len(done), 0)]
    if projection is None or not wanted:
        return
    backbone, added = load_backbone(recipe), 0
    for start in range(0, len(wanted), BATCH):
        pixels = {}
        for content in wanted[start : start + BATCH]:
            with suppress(UnreadableImageError):
                image = decode(store.folder.locate(files[content]), at_least=2 * backbone.side)
                view = second_view(image, np.random.default_rng(int(content, 16)))
                pixels[content] = backbone.pixels(view)
        if pixels:
            rows = _as_rows(list(pixels), backbone.features(list(pixels.values())), projection)
            store.cache.add_embeddings(recipe.views_key, rows, changes_pool=False)
            added += len(pixels)
            yield len(pixels)
    # Once, at the end, since the pool's spaces are rebuilt for every change.
    if added:
        store.cache.note_pool_change()


def _as_rows(
    hashes: list[str], features: Features, projection: np.ndarray
) -> list[tuple[str, bytes, bytes]]:
    vectors, covariances = (part.half().cpu().numpy() for part in describe(features, projection))
    return list(zip(hashes, map(bytes, vectors), map(bytes, covariances), strict=True))


def _in_useful_order(store: Store, files: list[ImageFile]) -> list[ImageFile]:
    """Random, so that any beginning resembles the whole; then labelled images, to learn from."""
    random.Random(0).shuffle(files)
    decisions = store.labels.state().decisions
    later = sorted(files[FIRST_IMAGES:], key=lambda file: file.path not in decisions)
    return files[:FIRST_IMAGES] + later


def _run_backbone(
    store: Store, recipe: Recipe, files: Sequence[ImageFile]
) -> tuple[list[str], Features] | None:
    """Features of the new contents among `files`, noting each file's hash or problem."""
    pixels, problems, seen = {}, {}, []
    for file in files:
        place = store.folder.locate(file)
        try:
            file = store.folder.identified(file)
            assert file.hash
            if not store.cache.has_embedding(recipe.key, file.hash):
                backbone = load_backbone(recipe)
                pixels[file.hash] = backbone.pixels(decode(place, at_least=backbone.side))
        except UnreadableImageError as error:
            problems[file.path] = str(error)
        except OSError as error:
            problems[file.path] = f"cannot be read: {error.strerror}"
        seen.append(file)
    store.cache.update_files(seen, problems=problems)
    if not pixels:
        return None
    return list(pixels), load_backbone(recipe).features(list(pixels.values()))
