"""Cached embeddings as the engine's arrays."""

from collections.abc import Iterator, Sequence

import numpy as np
import safetensors.numpy

from fieldmark.app.embedding.recipe import Recipe
from fieldmark.engine.arrays import Floats
from fieldmark.engine.backbone.descriptors import Descriptors
from fieldmark.store.cache.cache import Cache

CHUNK = 4096
NOT_NUMBERS = "the model gives values for it that are not numbers"


def stored_projection(cache: Cache, recipe: Recipe) -> Floats | None:
    data = cache.projection(recipe.key)
    return safetensors.numpy.load(data)["projection"] if data else None


def as_bytes(vector: Floats, covariance: Floats) -> bytes | None:
    """None if they are not all numbers."""
    with np.errstate(over="ignore"):
        values = np.concatenate([vector, covariance], dtype=np.float16)
    return values.tobytes() if np.isfinite(values).all() else None


def descriptors(cache: Cache, recipe: Recipe, ids: Sequence[int]) -> Descriptors:
    """One that is not all numbers is blanked, and its image is skipped from then on."""
    found = from_bytes(cache, recipe, cache.embeddings(ids), len(ids))
    if (
        spoilt := ~np.isfinite(found.vectors).all(axis=1) | ~np.isfinite(found.covariances[:, 0])
    ).any():
        found.vectors[spoilt] = found.covariances[spoilt] = 0
        cache.discard_embeddings(np.array(ids)[spoilt].tolist(), NOT_NUMBERS)
    return found


def from_bytes(cache: Cache, recipe: Recipe, data: bytes, count: int) -> Descriptors:
    values = np.frombuffer(bytearray(data), np.float16).reshape(count, -1)
    width = values.shape[1] - _covariance_length(cache, recipe)
    return Descriptors(values[:, :width], values[:, width:])


def descriptor_chunks(cache: Cache, recipe: Recipe, ids: Sequence[int]) -> Iterator[Descriptors]:
    for at in range(0, len(ids), CHUNK):
        yield descriptors(cache, recipe, ids[at : at + CHUNK])


def vectors(cache: Cache, recipe: Recipe, ids: Sequence[int]) -> Floats:
    """[ids, width]: the backbone's vectors alone."""
    width = descriptors(cache, recipe, ids[:1]).vectors.shape[1]
    found = np.empty((len(ids), width), dtype=np.float16)
    for at in range(0, len(ids), CHUNK):
        data = cache.embeddings(ids[at : at + CHUNK], first_bytes=found[0].nbytes)
        found[at : at + CHUNK] = np.frombuffer(data, np.float16).reshape(-1, width)
    return np.nan_to_num(found, copy=False, posinf=0, neginf=0)


def _covariance_length(cache: Cache, recipe: Recipe) -> int:
    projection = stored_projection(cache, recipe)
    assert projection is not None
    return projection.shape[1] * (projection.shape[1] + 1) // 2
