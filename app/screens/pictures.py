"""Pictures for the browser, by content id. Nothing is served by its path."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any, Literal

from fieldmark.store.boxes import parse_item
from fieldmark.store.directory import Store
from fieldmark.store.errors import StorageError, UnreadableImageError
from fieldmark.store.images.decode import as_jpegs

Size = Literal["small", "beside", "screen", "full"]
LONGEST_SIDE = {"small": 256, "beside": 720, "screen": 1600, "full": 16_000}


def pictures(store: Store, items: Iterable[str]) -> list[dict[str, Any]]:
    """What a script needs to show each item: its name, and the id that it is served by."""
    shown, items = [], list(items)
    for file in filter(None, map(store.cache.files_at(items).get, items)):
        # A new file has no hash until the worker reaches it.
        if file.hash is None:
            with suppress(OSError):
                file = store.folder.hashed(file)
                store.cache.update_files([file])
        shown.append({"path": file.item, "id": file.content or None})
    return shown


def jpeg_of(store: Store, content_id: str, size: Size) -> bytes | None:
    """None if no file has that content now, even where one had it at the last scan."""
    if size == "small" and (kept := store.cache.thumbnail(content_id)):
        return kept
    frame, box = parse_item(content_id)
    # A box on Label is an example next, and its thumbnail would cost a decoding of the whole frame.
    sizes: list[Size] = [size, "small"] if box and size == "screen" else [size]
    for file in store.cache.files_with_hash(frame):
        with suppress(OSError, UnreadableImageError):
            path = store.folder.locate(store.folder.hashed(file))
            jpegs = as_jpegs(path, box, [LONGEST_SIDE[own] for own in sizes])
            if "small" in sizes:
                # A full disk is no reason not to show it.
                with suppress(StorageError):
                    store.cache.add_thumbnail(content_id, jpegs[-1])
            return jpegs[0]
    return None
