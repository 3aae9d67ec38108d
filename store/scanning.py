"""Bringing the list of files up to date with the folder, so that labels follow their images."""

from collections import defaultdict
from contextlib import suppress
from pathlib import PurePosixPath

from fieldmark.store.cache.cache import Cache
from fieldmark.store.images.folder import ImageFolder, folder_labels
from fieldmark.store.labels.log import LabelStore
from fieldmark.store.records import ImageFile


def rescan(folder: ImageFolder, cache: Cache, labels: LabelStore, *, retry_skipped: bool) -> None:
    found, problems = folder.walk()
    stamps = cache.file_stamps()
    if stamps:
        folder.check_connected()
    retried = cache.problems() if retry_skipped else {}
    changed = [
        file
        for file in found
        if (file.path, file.size, file.modified_ns) not in stamps or file.path in retried
    ]
    if cache.is_scanned() and not changed and len(found) == len(stamps):
        return
    known, present = {path for path, _, _ in stamps}, {file.path for file in found}
    logged = labels.contents()
    vanished = {path: content for path, content in logged.items() if path not in present}
    newcomers = [file for file in changed if file.path not in known and file.path not in logged]
    labels.move(_find_moves(folder, vanished, newcomers))
    cache.update_files(changed, problems=problems, gone=known - present)
    cache.set_note("subfolders", sorted({path.rpartition("/")[0] for path in present}))
    cache.set_note("class folders", len(set(folder_labels(found).values())))


def _find_moves(
    folder: ImageFolder, vanished: dict[str, tuple[str, int]], newcomers: list[ImageFile]
) -> dict[str, str]:
    """Pair vanished paths with new files of the same content."""
    sizes = {size for _, size in vanished.values()}
    candidates: dict[str | None, list[str]] = defaultdict(list)
    for file in newcomers:
        if file.size in sizes:
            with suppress(OSError):
                candidates[folder.hashed(file).hash].append(file.path)
    moves = {}
    # Among identical files, those that kept their name are paired first.
    for needs_same_name in (True, False):
        for old, (content_hash, _) in sorted(vanished.items()):
            fitting = [
                new
                for new in candidates[content_hash]
                if not needs_same_name or PurePosixPath(new).name == PurePosixPath(old).name
            ]
            if fitting and old not in moves:
                moves[old] = fitting[0]
                candidates[content_hash].remove(fitting[0])
    return moves
