"""A stratified train, val and test split in which no group of images is torn apart."""

import random
from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from fieldmark.store.groups import joined
from fieldmark.store.records import Prediction

NAMES = ("train", "val", "test")


def split(
    rows: Sequence[Prediction],
    groups: Iterable[Sequence[str]],
    *,
    testable: Collection[str],
    shares: Sequence[float],
    seed: int,
) -> dict[str, str]:
    """Each path's part. Only `testable` paths count towards the shares and enter val or test.

    A path that is not testable, in a group that is held out, has no part: in train it would leak.
    """
    labels = {row.path: row.label for row in rows if row.path in testable}
    sizes = Counter(labels.values())
    parts = dict.fromkeys((row.path for row in rows), NAMES[0])
    blocks = joined([*groups, *([path] for path in labels)])
    random.Random(seed).shuffle(blocks)
    held = [Counter[str | None]() for _ in shares]
    totals = [0] * len(shares)
    for block in sorted(blocks, key=lambda paths: -sum(path in labels for path in paths)):
        own = Counter(labels[path] for path in block if path in labels)
        # How much nearer each part would come to its share of these classes, and of all.
        gains = [
            sum(n * (2 * (share * sizes[c] - has[c]) - n) for c, n in own.items())
            + own.total() * (share * len(labels) - total) / max(len(sizes), 1)
            for share, has, total in zip(shares, held, totals, strict=True)
        ]
        best = max((p for p, share in enumerate(shares) if share), key=gains.__getitem__)
        # A class is of no use in val or test before train has it.
        if len(own) == 1 and not held[0][next(iter(own))]:
            best = 0
        held[best].update(own)
        totals[best] += own.total()
        for path in block if best else ():
            if path in labels:
                parts[path] = NAMES[best]
            else:
                parts.pop(path, None)
    return parts
