"""Which picture an answer is about, when files may have moved since it was shown."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cache, partial

from fieldmark.store.boxes import parse_item
from fieldmark.store.directory import Store
from fieldmark.store.errors import InputError, UnreadableImageError
from fieldmark.store.records import ImageFile


def notice_changes(store: Store, items: Iterable[str]) -> None:
    """Scan if another file may lie at one of these paths by now."""
    listed = store.cache.files_at(map(str, items)).values()
    if not store.cache.is_scanned() or any(_was_replaced(store, file) for file in listed):
        store.scan()


def find_files(store: Store, items: Sequence[str], seen: Mapping[str, str]) -> dict[str, ImageFile]:
    """An item whose content was `seen` is that picture. Any other is what is listed at its path."""
    known, files = store.state.files(map(str, items)) | store.cache.files_at(map(str, items)), {}
    # So that a frame is read once, however many boxes it has.
    identified = cache(partial(_identified, store))
    for item in items:
        file = known.get(item)
        if (content := seen.get(item)) and (file is None or file.content != content):
            (path, _), (frame, box) = parse_item(item), parse_item(content)
            moved = sorted(store.cache.files_with_hash(frame), key=lambda own: own.path != path)
            file = (moved[0] if moved else ImageFile(path, b"", 0, hash=frame))._replace(box=box)
        if file is None:
            path, box = parse_item(item)
            raise InputError(
                f"{path!r} {'has no such box' if box else 'is not an image of this project'}."
            )
        files[item] = (
            identified(file._replace(box=None))._replace(box=file.box) if file.location else file
        )
    return files


def _was_replaced(store: Store, file: ImageFile) -> bool:
    with suppress(OSError):
        return not store.folder.is_as_listed(file)
    return False


def _identified(store: Store, file: ImageFile) -> ImageFile:
    try:
        return store.folder.identified(file)
    except (OSError, UnreadableImageError):
        # Its content is enough to find it by, wherever it has gone.
        if file.hash:
            return file
        raise
