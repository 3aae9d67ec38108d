"""Running the backbone: once over every image, and again over a capped number of second views."""

import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from itertools import chain
from typing import TypeVar

import numpy as np
import safetensors.numpy
from joblib import cpu_count

from fieldmark.app import embedding
from fieldmark.app.embedding.batches import Embedded, Job, Passed, in_batches, load_embedder
from fieldmark.app.embedding.recipe import Recipe
from fieldmark.app.embedding.vectors import stored_projection
from fieldmark.engine.arrays import Floats
from fieldmark.engine.backbone.embedder import fit_projection
from fieldmark.store.bursts import date_files, refresh_bursts
from fieldmark.store.cache.cache import Cache
from fieldmark.store.directory import Store
from fieldmark.store.records import ImageFile

FIRST_IMAGES = 100
MOST_VIEWS = 1000
STORE_EVERY_SECONDS = 0.3
Batch = TypeVar("Batch")
Result = TypeVar("Result")


def embed_missing(store: Store, *, ray: str | None = None) -> Iterator[tuple[int, int]]:
    """Embed and store bit by bit, yielding the files done and the files to do in all."""
    recipe, cache = Recipe.of(store), store.cache
    if cache.count_embedded(recipe.key) == cache.count_images():
        return
    files, done = _in_useful_order(store, cache.unembedded(recipe.key)), 0
    for batch in embed_files(store, recipe, files, ray=ray):
        cache.update_files(batch.files, problems=batch.problems, recipe=recipe.key)
        done += len(batch.files)
        yield done, len(files)
        # The first images show whether there are capture times, and so bursts to find early.
        if done == len(batch.files):
            yield from ((done, len(files)) for _ in date_files(store))
            refresh_bursts(store)
    refresh_bursts(store)


def embed_files(
    store: Store, recipe: Recipe, files: Sequence[ImageFile], *, ray: str | None = None
) -> Iterator[Embedded]:
    """Store their embeddings under any recipe. The live model does not notice."""
    cache = store.cache
    job = Job(recipe, store.folder, partial(cache.embedding_id, recipe.key))
    first = [] if cache.projection(recipe.key) else _fit_projection(cache, job, files)
    results: Iterable[Embedded] = [Embedded(batch.files, batch.problems, {}) for batch in first]
    if (projection := stored_projection(cache, recipe)) is not None:
        passed = {file.item for batch in first for file in batch.files}
        rest = [file for file in files if file.item not in passed] if passed else files
        if ray:
            job_there = job._replace(is_known=cache.embedded_hashes(recipe.key).__contains__)
            later = embedding.cluster.embed_on_ray(ray, job_there, rest, projection)
        else:
            later = embed_here(job, rest, projection)
        pooled = [_joined([job.pool(batch, projection) for batch in first])] if first else []
        results = chain(pooled, later)
    for batch in results:
        cache.add_embeddings(recipe.key, batch.by_hash)
        yield batch


def embed_here(job: Job, files: Sequence[ImageFile], projection: Floats) -> Iterator[Embedded]:
    return _gathered(in_threads(partial(job.embed, projection=projection), _batches(job, files)))


def _fit_projection(cache: Cache, job: Job, files: Sequence[ImageFile]) -> list[Passed]:
    """Nothing can be stored before this. Returns the passes that it was fitted on."""
    first: list[Passed] = []
    for passed in in_threads(job.run_backbone, _batches(job, files)):
        first.append(passed)
        if sum(len(batch.hashes) for batch in first) >= FIRST_IMAGES:
            break
    as_numpy = load_embedder(job.recipe).as_numpy
    if tokens := [as_numpy(batch.features.tokens) for batch in first if batch.features]:
        fitted = {"projection": fit_projection(np.concatenate(tokens))}
        cache.offer_projection(job.recipe.key, safetensors.numpy.save(fitted))
    return first


def embed_views(store: Store, recipe: Recipe | None = None) -> Iterator[int]:
    """Embed the second views that are missing, yielding how many each batch held."""
    live, cache = Recipe.of(store), store.cache
    recipe = recipe or live
    projection, done = stored_projection(cache, recipe), cache.embedded_hashes(recipe.views_key)
    wanted = [
        file for file in cache.first_embedded(live.key, MOST_VIEWS) if file.content not in done
    ]
    if projection is None or not (wanted := wanted[: max(MOST_VIEWS - len(done), 0)]):
        return
    job, added = Job(recipe, store.folder, done.__contains__, second_views=True), 0
    for batch in embed_here(job, wanted, projection):
        cache.add_embeddings(recipe.views_key, batch.by_hash)
        added += len(batch.by_hash)
        yield len(batch.by_hash)
    # Once, at the end, since the pool's spaces are rebuilt for every change.
    if added and recipe == live:
        cache.note_pool_change()


def _in_useful_order(store: Store, files: list[ImageFile]) -> list[ImageFile]:
    """A sample of the whole first; then labelled images, to learn from; then the rest."""
    decisions = store.state.decisions()
    later = sorted(files[FIRST_IMAGES:], key=lambda file: file.item not in decisions)
    return files[:FIRST_IMAGES] + later


def _batches(job: Job, files: Sequence[ImageFile]) -> Iterator[list[ImageFile]]:
    return in_batches(files, load_embedder(job.recipe).batch)


def in_threads(work: Callable[[Batch], Result], batches: Iterable[Batch]) -> Iterator[Result]:
    """In order, on every core, and only a little ahead of whoever takes the results."""
    threads = cpu_count()
    pool, running = ThreadPoolExecutor(threads), deque[Future[Result]]()
    try:
        for batch in batches:
            running.append(pool.submit(work, batch))
            if len(running) > 2 * threads:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def _gathered(batches: Iterable[Embedded]) -> Iterator[Embedded]:
    """Fewer and larger batches, since each costs two transactions."""
    waiting, since = [], time.monotonic()
    for batch in batches:
        waiting.append(batch)
        if time.monotonic() - since > STORE_EVERY_SECONDS or len(batch.files) >= FIRST_IMAGES:
            yield _joined(waiting)
            waiting, since = [], time.monotonic()
    if waiting:
        yield _joined(waiting)


def _joined(batches: Sequence[Embedded]) -> Embedded:
    return Embedded(
        [file for batch in batches for file in batch.files],
        {path: reason for batch in batches for path, reason in batch.problems.items()},
        {content: data for batch in batches for content, data in batch.by_hash.items()},
    )
