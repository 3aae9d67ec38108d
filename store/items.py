"""Which parts of each frame are items: the cache follows the boxes in the log."""

from contextlib import suppress

from fieldmark.store.boxes import Box
from fieldmark.store.cache.cache import Cache
from fieldmark.store.errors import UnreadableImageError
from fieldmark.store.images.folder import ImageFolder
from fieldmark.store.labels.state import State


def follow_boxes(folder: ImageFolder, cache: Cache, state: State, since: int | None) -> None:
    """For the frames that changed after a revision, or for all."""
    paths = {*state.boxed_frames(since or 0), *(cache.listed_boxes() if since is None else ())}
    if not paths:
        return
    listed, files = cache.listed_boxes(paths), cache.files_at(paths)
    wanted = _items_of(state, list(files))
    if changed := [path for path in files if wanted[path] != listed[path]]:
        # A box is embedded and shown by its frame's hash.
        read = {path: files[path] for path in changed if files[path].pixels}
        for path in {*changed} - read.keys():
            with suppress(OSError, UnreadableImageError):
                read[path] = folder.identified(files[path])
        with cache.transaction():
            cache.update_files([file for path, file in read.items() if file != files[path]])
            # Asked again, so that of two processes the later one has the last word.
            cache.list_boxes(_items_of(state, list(read)))


def _items_of(state: State, paths: list[str]) -> dict[str, set[Box | None]]:
    """Boxes take their frame's place, unless it has a label of its own."""
    boxes, decisions = state.boxes(paths), state.decisions(paths)
    labelled = {path for path, said in decisions.items() if said.label}
    return {
        path: {*boxes.get(path, ()), *[None] * (path in labelled or path not in boxes)}
        for path in paths
    }
