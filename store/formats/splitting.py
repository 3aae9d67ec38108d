"""A stratified train, val and test split in which no group of images is torn apart."""

import hashlib
import json
import random
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path

from fieldmark.store.boxes import parse_item
from fieldmark.store.drafts import draft_of
from fieldmark.store.formats.data_set import parse_json, read_text
from fieldmark.store.groups import joined
from fieldmark.store.records import Prediction

NAMES = ("train", "val", "test")
TRAIN = NAMES[0]
# Of the smallest part.
SMALL_GROUP = 0.25

Tally = Counter[str | None]
"""Images by class."""


def lasting_split(
    memory: Path,
    rows: Sequence[Prediction],
    groups: Sequence[Sequence[str]],
    *,
    shares: Sequence[float],
    seed: int,
    group_by: str | None,
    contents: Mapping[str, str | None] = {},
) -> dict[str, str]:
    """A split of people's labels, in which an image stays where the same request last put it.

    Each request has a file in the folder `memory`. An image is known there by its entry in
    `contents`, so that it keeps its part when it is moved, and its boxes have that part however
    they are redrawn.
    """
    request = json.dumps([[round(share, 6) for share in shares], seed, group_by or ""])
    file = memory / f"{hashlib.sha256(request.encode()).hexdigest()[:16]}.json"
    known = parse_json(read_text(file), str(file)) if file.exists() else {}
    paths = {row.item: row.path for row in rows}
    paths |= {item: parse_item(item)[0] for group in groups for item in group if item not in paths}
    keys = {item: contents.get(path) or path for item, path in paths.items()}
    testable = {row.item for row in rows if row.source == "expert"}
    for kept in (known, {}):
        earlier = {item: kept[key] for item, key in keys.items() if key in kept}
        parts = split(rows, groups, testable=testable, shares=shares, seed=seed, earlier=earlier)
        # Where labels were taken back, keeping the rest in place can leave a part empty.
        if len(set(parts.values())) == sum(map(bool, shares)):
            with draft_of(file) as draft:
                draft.write_text(
                    json.dumps(kept | {keys[item]: part for item, part in parts.items()}),
                    encoding="utf-8",
                )
            break
    return parts


def split(
    rows: Sequence[Prediction],
    groups: Iterable[Sequence[str]],
    *,
    testable: Collection[str],
    shares: Sequence[float],
    seed: int,
    earlier: Mapping[str, str] = {},
) -> dict[str, str]:
    """Each item's part. Only `testable` items count towards the shares and enter val or test.

    So do the imported labels of a class that has too few others, and those in one frame with any
    of these. Any other item in a group that is held out has no part: in train it would leak.
    Items keep their `earlier` parts, and the boxes of a frame are always one group.
    """
    wanted = {name: share for name, share in zip(NAMES, shares, strict=True) if share}
    present = {row.item: row for row in rows}
    grouped = [*groups, *([item] for item in present)]
    frames = {(parse_item(item)[0], item) for group in grouped for item in group}
    blocks = joined([*grouped, *frames])
    labels = _held_out_from(present, blocks, testable, earlier, len(wanted))
    random.Random(seed).shuffle(blocks)
    tallies = [Tally(labels[item] for item in block if item in labels) for block in blocks]
    # A group that joins images of two parts goes to the first: what was learnt from is no test.
    fixed = [
        next((name for name in wanted if any(earlier.get(item) == name for item in block)), None)
        for block in blocks
    ]
    dealer, parts = _Dealer(wanted, tallies), dict[str, str]()
    # Large groups go first, to fit. If all went by size, train would get every crowded frame.
    small = len(labels) * min(wanted.values()) * SMALL_GROUP
    sizes = [tally.total() and max(tally.total(), small) for tally in tallies]
    for at in sorted(range(len(blocks)), key=lambda at: (not fixed[at], -sizes[at])):
        part = dealer.deal(tallies[at], fixed[at]) if tallies[at] else fixed[at] or TRAIN
        kept = present if part == TRAIN else labels
        parts |= {item: part for item in blocks[at] if item in kept}
    return parts


def _held_out_from(
    rows: Mapping[str, Prediction],
    blocks: Sequence[Sequence[str]],
    testable: Collection[str],
    earlier: Mapping[str, str],
    parts: int,
) -> dict[str, str | None]:
    """The label of each item that may enter val or test."""
    labels = {item: row.label for item, row in rows.items() if item in testable}
    spread = Tally(c for block in blocks for c in {labels[p] for p in block if p in labels})
    imported = {item: row for item, row in rows.items() if row.source == "imported"}
    frames = {rows[item].path for item in labels} | {
        row.path
        for item, row in imported.items()
        if spread[row.label] < parts or earlier.get(item, TRAIN) != TRAIN
    }
    return labels | {item: row.label for item, row in imported.items() if row.path in frames}


class _Dealer:
    """Gives one group after another to a part."""

    def __init__(self, shares: Mapping[str, float], groups: Sequence[Tally]) -> None:
        self._shares = shares
        self._sizes = Tally()
        for group in groups:
            self._sizes.update(group)
        self._size = self._sizes.total()
        self._groups_with = Tally(label for group in groups for label in group)
        self._left_with = self._groups_with.copy()
        self._left = sum(map(bool, groups))
        self._held = {name: Tally() for name in shares}
        self._totals = dict.fromkeys(shares, 0)

    def deal(self, group: Tally, part: str | None) -> str:
        part = part or max(self._open_to(group), key=lambda name: self._gain(group, name))
        self._held[part].update(group)
        self._totals[part] += group.total()
        self._left_with.subtract(group.keys())
        self._left -= 1
        return part

    def _open_to(self, group: Tally) -> list[str]:
        """Every part, unless this group is needed to give a part, or a class in it, anything."""
        empty = [name for name, total in self._totals.items() if not total]
        parts = empty if self._left <= len(empty) else list(self._shares)
        # A class is of no use in val or test before train has it.
        if TRAIN in parts and len(group) == 1 and not self._held[TRAIN][next(iter(group))]:
            return [TRAIN]
        at_stake = Counter[str]()
        for label in group:
            lacking = [name for name, held in self._held.items() if not held[label]]
            can_be_in_all = self._groups_with[label] >= len(self._shares)
            if self._left_with[label] <= len(lacking) and (can_be_in_all or len(group) == 1):
                at_stake.update(dict.fromkeys(lacking, self._sizes[label]))
        # A large group is not moved for the sake of a small class.
        return [name for name in parts if at_stake[name] >= group.total()] or parts

    def _gain(self, group: Tally, part: str) -> float:
        """How much nearer the part would come to its share of these classes, and of all."""
        share, held = self._shares[part], self._held[part]
        by_class = sum(n * (2 * (share * self._sizes[c] - held[c]) - n) for c, n in group.items())
        missing = share * self._size - self._totals[part]
        return by_class + group.total() * missing / len(self._sizes)
