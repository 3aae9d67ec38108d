"""Cached embeddings as the engine's arrays."""

from collections.abc import Iterator, Sequence

import numpy as np
import safetensors.numpy

from fieldmark.app.embedding.recipe import Recipe
from fieldmark.engine.arrays import Floats
from fieldmark.engine.backbone.descriptors import Descriptors
from fieldmark.store.cache.cache import Cache

CHUNK = 4096


def stored_projection(cache: Cache, recipe: Recipe) -> Floats | None:
    data = cache.projection(recipe.key)
    return safetensors.numpy.load(data)["projection"] if data else None


def as_bytes(vector: Floats, covariance: Floats) -> bytes:
    return np.concatenate([vector, covariance], dtype=np.float16).tobytes()


def descriptors(cache: Cache, recipe: Recipe, ids: Sequence[int]) -> Descriptors:
    return from_bytes(cache, recipe, cache.embeddings(ids), len(ids))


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
    return found


def _covariance_length(cache: Cache, recipe: Recipe) -> int:
    projection = stored_projection(cache, recipe)
    assert projection is not None
    return projection.shape[1] * (projection.shape[1] + 1) // 2
