"""Which frames belong together: by an imported column, or by folder, camera and capture time."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from itertools import pairwise
from statistics import median

from fieldmark.store.directory import Store
from fieldmark.store.errors import InputError
from fieldmark.store.records import ImageFile, folder_of

GAP_SETTING = "burst gap"
USUAL_GAP, LONGEST_GAP = 10.0, 3600
COLUMN = re.compile(r"(burst|seq|sequence)[\W_]*(id)?", re.IGNORECASE)
# A run with more frames, or one that lasts more gaps, is a stream or several bursts.
MOST_FRAMES, MOST_GAPS = 30, 6
DATED_AT_ONCE = 1000

Run = list[tuple[float, str]]
"""The seconds and the path of each frame, in order."""


def bursts_of(store: Store) -> dict[str, str]:
    """Each frame's burst, by path, as far as capture times have been read."""
    refresh_bursts(store)
    return store.cache.bursts()


def refresh_bursts(store: Store) -> None:
    """Bring the cache's bursts up to date, if anything that decides them has changed."""
    cache, gap = store.cache, burst_gap(store)
    stamp = [cache.note("listing"), store.state.imports(), gap]
    if stamp != cache.note("bursts"):
        # In a folder that is read only in part, a stream would pass for many short bursts.
        unread = {folder_of(file.path) for file in cache.undated()} if cache.has_times() else set()
        dated = [file for file in cache.dated() if folder_of(file.path) not in unread]
        given = _by_column(store.state.columns())
        found = find_bursts((file for file in dated if file.path not in given), gap)
        sizes = Counter(given.values())
        cache.set_bursts(found | {path: own for path, own in given.items() if sizes[own] > 1})
        cache.set_note("bursts", stamp)


def date_files(store: Store) -> Iterator[None]:
    """Read the capture times that are not known yet, a few at a step, where files have any."""
    files = store.cache.undated() if store.cache.has_times() else []
    for at in range(0, len(files), DATED_AT_ONCE):
        store.cache.update_files(list(map(store.folder.dated, files[at : at + DATED_AT_ONCE])))
        yield


def burst_gap(store: Store) -> float:
    return float(store.labels_file.setting(GAP_SETTING) or USUAL_GAP)


def set_burst_gap(store: Store, seconds: float) -> None:
    if not 0 <= seconds <= LONGEST_GAP:
        raise InputError(f"The gap in a burst is from 0 to {LONGEST_GAP} seconds, not {seconds}.")
    store.labels_file.set_setting(GAP_SETTING, str(seconds))
    refresh_bursts(store)


def find_bursts(files: Iterable[ImageFile], gap: float = USUAL_GAP) -> dict[str, str]:
    """By capture time. A burst is called by its first frame's path; a gap of 0 finds none."""
    cameras = defaultdict[tuple[str, str], Run](list)
    for file in files if gap else ():
        if file.taken:
            seconds = (datetime.fromisoformat(file.taken) - datetime.min).total_seconds()
            cameras[folder_of(file.path), file.camera or ""].append((seconds, file.path))
    return {
        path: burst[0][1]
        for frames in cameras.values()
        for run in _cut(sorted(frames), gap)
        for burst in _bursts_in(run, gap)
        if _has_several_shots(burst)
        for _, path in burst
    }


def _bursts_in(run: Run, gap: float) -> list[Run]:
    """An animal that stays sets off burst after burst, with pauses. A stream has no such rhythm."""

    def is_short(frames: Run) -> bool:
        lasting = frames[-1][0] - frames[0][0]
        return len(frames) <= MOST_FRAMES and lasting <= MOST_GAPS * max(gap, USUAL_GAP)

    if is_short(run):
        return [run]
    usual = median(later[0] - earlier[0] for earlier, later in pairwise(run))
    # Cameras count in whole seconds, so a steady step seems to vary by one.
    pieces = _cut(run, 2 * usual + 1)
    sizes = Counter(map(len, pieces))
    # Every burst of a camera has the same number of frames, or a multiple where two run together.
    size = sizes.most_common(1)[0][0]
    regular = sum(len(piece) for piece in pieces if len(piece) % size == 0)
    has_rhythm = size > 1 and regular >= 0.8 * len(run)
    return list(filter(is_short, pieces)) if has_rhythm else []


def _has_several_shots(frames: Run) -> bool:
    """Within one second, a camera's frames differ by a number. Copies get other names."""
    if frames[0][0] != frames[-1][0]:
        return True
    return len({re.sub(r"\d", "", path) for _, path in frames}) == 1 < len(frames)


def _cut(frames: Run, gap: float) -> list[Run]:
    cuts = [at for at in range(1, len(frames)) if frames[at][0] - frames[at - 1][0] > gap]
    return [frames[start:end] for start, end in pairwise([0, *cuts, len(frames)])]


def _by_column(columns: Mapping[str, Mapping[str, str]]) -> dict[str, str]:
    names = sorted(filter(COLUMN.fullmatch, {name for cells in columns.values() for name in cells}))
    given = {
        path: cells[names[0]] for path, cells in columns.items() if names and names[0] in cells
    }
    folders = Counter(value for _, value in {(folder_of(path), given[path]) for path in given})
    shared = sum(count for count in folders.values() if count > 1)
    # Each camera may count from 1. But a few bursts in several folders were only sorted by class.
    if shared > 0.75 * folders.total():
        return {path: f"{folder_of(path)}/{value}" for path, value in given.items()}
    return given
