"""Sharing the labels out: most teach the backbone, and some are kept back to judge it."""

from typing import NamedTuple

from fieldmark.store.directory import Store

# By content, so that no run ever learns from what another is judged on, under any path.
HELD_OUT_LOTS = (0, 1)
VALIDATION_LOT = 2
FEWEST_HELD_OUT = 20


class Shares(NamedTuple):
    teaching: dict[str, str]
    validation: dict[str, str]
    held_out: dict[str, str]


def share_labels(store: Store, *, validates: bool = False) -> Shares:
    teaching, classes, shares = store.state.teaching(), store.state.classes(), Shares({}, {}, {})
    labels = {item: known.name for item, own in teaching.items() if (known := classes.get(own))}
    files = store.cache.files_at(labels.keys() - store.cache.problems().keys())
    for path, label in labels.items():
        if (file := files.get(path)) and file.hash:
            lot = int(file.hash, 16) % 10
            if lot in HELD_OUT_LOTS:
                shares.held_out[path] = label
            elif lot == VALIDATION_LOT and validates:
                shares.validation[path] = label
            else:
                shares.teaching[path] = label
    return shares
