"""A project of any size, made of links to real images and of perturbed real features."""

import os
from collections import defaultdict

import numpy as np
from data_sets import prepared

from fieldmark.app import Project
from fieldmark.app.embedding import vectors as embeddings
from fieldmark.app.embedding.recipe import Recipe
from fieldmark.store.records import ImageFile

CLASSES = 200
CHUNK = 5000


def real_classes(folders):
    """The files and cached features of the first 200 classes, and one set's projection."""
    classes = []
    for folder in folders:
        with prepared(folder) as (project, truth):
            cache, members = project.store.cache, defaultdict(list)
            files = cache.embedded(Recipe().key)
            values = np.hstack(
                embeddings.descriptors(cache, Recipe(), files.embedding_ids), dtype="f4"
            )
            for row, path in enumerate(files.items):
                members[truth[path]].append(row)
            for name, rows in sorted(members.items()):
                classes.append((name, [folder / files.items[row] for row in rows], values[rows]))
            projection = cache.projection(Recipe().key)
    return classes[:CLASSES], projection


def make(folders, out, count):
    """Each image mixes the features of three real ones of its class, which ends its name."""
    classes, projection = real_classes(folders)
    random, key = np.random.default_rng(0), Recipe().key
    means = [values.mean(axis=0) for _, _, values in classes]
    out.mkdir(parents=True)
    with Project.open(out) as project:
        cache = project.store.cache
        cache.offer_projection(key, projection)
        for start in range(0, count, CHUNK):
            (out / f"card {start // CHUNK}").mkdir()
            files, by_hash = [], {}
            for number in range(start, min(start + CHUNK, count)):
                _, originals, values = classes[label := random.integers(len(classes))]
                picks, weights = random.integers(len(values), size=3), random.random(3, "f4")
                mixed = means[label] + weights / np.linalg.norm(weights) @ (
                    values[picks] - means[label]
                )
                path = f"card {start // CHUNK}/{number}-{label}{originals[picks[0]].suffix}"
                os.link(originals[picks[0]], out / path)
                stat, content = (out / path).stat(), random.bytes(16).hex()
                files.append(
                    ImageFile(
                        path, path.encode(), stat.st_size, stat.st_mtime_ns, 0, content, content
                    )
                )
                by_hash[content] = mixed.astype(np.float16).tobytes()
            cache.add_embeddings(key, by_hash)
            cache.list_files(files, problems={}, gone=())
            cache.update_files(files, recipe=key)
        # As second views, so that the worker does not mix real embeddings with these.
        first = cache.first_embedded(key, 1000)
        for file in first:
            own = np.frombuffer(cache.embeddings([cache.embedding_id(key, file.hash)]), np.float16)
            view = own * random.normal(1, 0.3, len(own))
            cache.add_embeddings(Recipe().views_key, {file.hash: view.astype(np.float16).tobytes()})


def true_class(path):
    return f"class {path.rpartition('-')[2].partition('.')[0]}"
