"""Bringing the list of files up to date with the folder, so that labels follow their pictures."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from contextlib import nullcontext, suppress

from fieldmark.store.cache.cache import Cache
from fieldmark.store.errors import UnreadableImageError
from fieldmark.store.images.folder import ImageFolder
from fieldmark.store.images.folder_levels import folder_levels
from fieldmark.store.labels.log import Log
from fieldmark.store.labels.pictures import Picture
from fieldmark.store.records import ImageFile, folder_of

# What a picture and a file must share to be one, the best evidence first.
EVIDENCE: tuple[Callable[[Picture | ImageFile], Hashable], ...] = (
    lambda one: (one.path, one.hash),
    lambda one: one.pixels and (one.path, one.pixels),
    lambda one: (one.path.rpartition("/")[2], one.hash),
    lambda one: one.hash,
    lambda one: one.pixels,
)


def rescan(folder: ImageFolder, cache: Cache, log: Log, *, retry_skipped: bool) -> None:
    found, problems = folder.walk(unread := Counter[str]())
    if unread != (cache.note("unread") or {}):
        cache.set_note("unread", unread)
    if listed := cache.files():
        folder.check_connected()
    retried = cache.problems() if retry_skipped else {}
    files = {file.path: _as_known(folder, file, listed.get(file.path)) for file in found}
    pictures = log.pictures()
    # Those in their place first, since only a picture that is not there needs a search.
    _identify(folder, files, {picture.path for picture in pictures} & files.keys())
    _identify(folder, files, _worth_reading(pictures, files, listed))
    moved = whereabouts(pictures, files)
    changed = [file for path, file in files.items() if file != listed.get(path) or path in retried]
    if not (moved or changed or len(files) < len(listed)) and cache.is_scanned():
        return
    # So that no answer is stored between the two changes.
    with log.transaction() if moved else nullcontext():
        if moved:
            log.move(moved)
        cache.list_files(changed, problems=problems, gone=listed.keys() - files.keys())
    cache.set_note("subfolders", sorted({folder_of(path) for path in files}))
    cache.set_note(
        "class folders",
        max((len({*level.values()}) for level in folder_levels(found).values()), default=0),
    )


def _as_known(folder: ImageFolder, file: ImageFile, listed: ImageFile | None) -> ImageFile:
    """With what is known of its content, if that is the same as when it was listed."""
    if listed and listed.size == file.size:
        with suppress(OSError):
            if listed.is_stamped_as(file) or (
                listed.hash and (file := folder.hashed(file)).hash == listed.hash
            ):
                return ImageFile._make((*file[:5], *listed[5:]))
    return file


def _identify(folder: ImageFolder, files: dict[str, ImageFile], paths: Iterable[str]) -> None:
    for path in paths:
        if not files[path].pixels:
            with suppress(OSError, UnreadableImageError):
                files[path] = folder.identified(files[path])


def _worth_reading(
    pictures: Sequence[Picture], files: Mapping[str, ImageFile], listed: Mapping[str, ImageFile]
) -> list[str]:
    """The files that could be one of the pictures. Embedding reads the others in time."""
    lost = [p for p in pictures if p.path not in files or files[p.path].hash != p.hash]
    # One that has only just gone may have been edited as well, and so have any size.
    if any(not p.size or (p.has_path and (p.path in listed or not listed)) for p in lost):
        return list(files)
    sizes = {picture.size for picture in lost}
    return [path for path, file in files.items() if file.size in sizes]


def whereabouts(pictures: Sequence[Picture], files: Mapping[str, ImageFile]) -> list[Picture]:
    """Those of the pictures that are no longer as the log has them."""
    holders = {
        picture.path: picture
        for picture in pictures
        # A file that cannot be read for now is given the benefit of the doubt.
        if picture.has_path
        and picture.path in files
        and files[picture.path].hash in (picture.hash, None)
    }
    for worth in (2, 1, 0):
        lost = [p for p in reversed(pictures) if p.worth == worth and holders.get(p.path) != p]
        _find(lost, files, holders)
    now = {
        picture.id: picture._replace(
            path=path, has_path=True, size=file.size, hash=file.hash, pixels=file.pixels
        )
        if (file := files[path]).hash
        else picture
        for path, picture in holders.items()
    }
    # A missing picture keeps its name for as long as nothing else has that path.
    taken = set[str]()
    for picture in sorted(pictures, key=lambda p: (not p.has_path, -p.id)):
        if picture.id not in now:
            is_free = picture.path not in files and picture.path not in taken
            now[picture.id] = picture._replace(has_path=is_free)
            taken.add(picture.path)
    return [now[picture.id] for picture in pictures if now[picture.id] != picture]


def _find(lost: list[Picture], files: Mapping[str, ImageFile], holders: dict[str, Picture]) -> None:
    """Give each a file that shows it, unless a picture of as much worth has that one."""
    placed = {picture.id for picture in holders.values()} if lost else set()
    if not (lost := [picture for picture in lost if picture.id not in placed]):
        return
    wanted = {content for p in lost for content in (p.hash, p.pixels) if content}
    alike = [file for file in files.values() if file.hash in wanted or file.pixels in wanted]
    for evidence in EVIDENCE:
        free = defaultdict(list)
        for file in sorted(alike, key=lambda file: (file.path in holders, file.path), reverse=True):
            if file.path not in holders or holders[file.path].worth < lost[0].worth:
                free[evidence(file)].append(file.path)
        for picture in lost:
            if picture.id not in placed and evidence(picture) and free[evidence(picture)]:
                holders[free[evidence(picture)].pop()] = picture
                placed.add(picture.id)
