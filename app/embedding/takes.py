"""Takes: the parts of a burst whose frames are compared with each other, and their cache keys."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable

from fieldmark.app.embedding.recipe import Recipe
from fieldmark.store.cache.cache import Cache
from fieldmark.store.records import folder_of

MOST_FRAMES = 8
# Raise this when the way of finding or describing subjects changes.
METHOD = 1

Take = dict[str, list[str]]
"""By the key of each distinct frame, the paths that show it. Keys depend on all of its frames."""


def takes_of(frames: Iterable[tuple[str, str, str]]) -> list[Take]:
    """From each frame's path, burst and hash, in order of time."""
    bursts = defaultdict[str, dict[str, list[str]]](dict)
    for path, burst, content in frames:
        bursts[burst].setdefault(content, []).append(path)
    takes = []
    for paths in bursts.values():
        contents, size, count = list(paths), len(paths), -(-len(paths) // MOST_FRAMES)
        for part in range(count if size > 1 else 0):
            own = contents[part * size // count : (part + 1) * size // count]
            name = hashlib.sha256(f"{METHOD} {sorted(own)}".encode()).hexdigest()[:16]
            takes.append({f"{content} in {name}": paths[content] for content in own})
    return takes


def where_usual(some: Collection[str], items: Iterable[str]) -> set[str]:
    """Those that are most of their folder. Among plain photos, a few on a tripod stay plain."""
    if not some:
        return set()
    own, every = (Counter(map(folder_of, paths)) for paths in (some, items))
    return {path for path in some if 2 * own[folder_of(path)] > every[folder_of(path)]}


def project_takes(cache: Cache) -> list[Take]:
    if not (frames := cache.burst_frames()):
        return []
    usual = where_usual([path for path, *_ in frames], cache.readable_items())
    return takes_of(frame for frame in frames if frame[0] in usual)


def subject_ids(cache: Cache, recipe: Recipe) -> dict[str, int]:
    """For each frame from a fixed camera, the embedding that describes it by what moves."""
    if not (stored := cache.embeddings_under(recipe.subjects_key)):
        return {}
    looked_at = {
        path: stored[key]
        for take in project_takes(cache)
        for key, paths in take.items()
        if key in stored
        for path in paths
    }
    fixed = {path: number for path, (number, size) in looked_at.items() if size}
    return {path: fixed[path] for path in where_usual(fixed, looked_at)}
