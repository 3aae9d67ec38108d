"""What Label shows beside an item: its frame with the other boxes, and its burst."""

from typing import Any

from fieldmark.app.model.advice import Advice
from fieldmark.store.boxes import item_name, parse_item
from fieldmark.store.directory import Store
from fieldmark.store.labels.log import Event
from fieldmark.store.records import Decision, ImageFile

# More could not be looked at before one key labels them all.
LONGEST_STRIP = 40


def surroundings(
    store: Store, item: str, advice: Advice | None = None, *, is_blind: bool = True
) -> dict[str, Any]:
    """Blind, it gives away no label and no guess."""
    path, box = parse_item(item)
    frame = store.cache.file(path) or ImageFile(path, b"", 0)
    boxes = [frame._replace(box=own) for own in sorted(store.state.boxes([path]).get(path, ()))]
    burst = [] if is_blind else _around(item, store.cache.burst_of(item))
    decisions = {} if is_blind else store.state.decisions(own.item for own in boxes + burst)
    awaited = set(store.checks.awaited()) if burst else set()
    differing = advice.differing(item, [own.item for own in burst]) if advice and burst else set()
    return {
        "box": box,
        "frame": {
            "path": path,
            "id": frame.hash,
            "boxes": [_entry(own, decisions.get(own.item)) | {"box": own.box} for own in boxes],
        },
        "burst": [
            _entry(own, said := decisions.get(own.item))
            | {
                # What a check has drawn is answered by itself, blind.
                "is_open": (not said or said.status == "skipped") and own.item not in awaited,
                "differs": own.item in differing and own.item not in awaited,
            }
            for own in burst
        ],
    }


def item_to_show(store: Store, events: list[Event]) -> str | None:
    """After an undo or a redo of something within one frame or burst: its item as it is now."""
    items = list(dict.fromkeys(event.path for event in events if event.path))
    if not 0 < len(items) <= LONGEST_STRIP:
        return None
    path, there = parse_item(items[0])[0], store.cache.files_at(items)
    together = {path, *(own.path for own in store.cache.burst_of(path))}
    if any(parse_item(item)[0] not in together for item in items):
        return None
    return next((item for item in items if item in there), None) or _item_in(store, path)


def _item_in(store: Store, path: str) -> str:
    """One of a frame's boxes, if possible without an answer, or else the frame."""
    boxes = [item_name(path, box) for box in store.state.boxes([path]).get(path, ())]
    decisions = store.state.decisions(boxes)
    return min(reversed(boxes), key=decisions.__contains__, default=path)


def _around(item: str, burst: list[ImageFile]) -> list[ImageFile]:
    place = next((place for place, own in enumerate(burst) if own.item == item), 0)
    start = max(min(place - LONGEST_STRIP // 2, len(burst) - LONGEST_STRIP), 0)
    near = [own for own in burst[start : start + LONGEST_STRIP] if own.hash]
    return near if len(near) > 1 else []


def _entry(file: ImageFile, said: Decision | None) -> dict[str, Any]:
    label, action = (said.label, said.action) if said else (None, 0)
    return {"path": file.item, "id": file.content, "label": label, "action": action}
