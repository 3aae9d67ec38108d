"""Sharing the labels out: most teach the backbone, and some are kept back to judge it."""

from typing import NamedTuple

from fieldmark.store.bursts import bursts_of
from fieldmark.store.directory import Store

# By content, so that no run ever learns from what another is judged on, under any path.
HELD_OUT_LOTS = (0, 1)
VALIDATION_LOT = 2
FEWEST_HELD_OUT = 20


class Shares(NamedTuple):
    teaching: dict[str, str]
    validation: dict[str, str]
    held_out: dict[str, str]
    """One for each class in a burst or a frame, since the others would only repeat its verdict."""


def share_labels(store: Store, *, validates: bool = False) -> Shares:
    teaching, classes, shares = store.state.teaching(), store.state.classes(), Shares({}, {}, {})
    labels = {item: known.name for item, own in teaching.items() if (known := classes.get(own))}
    files, problems, bursts = store.cache.files_at(labels), store.cache.problems(), bursts_of(store)
    # A burst goes by its first frame, whichever of its frames are labelled.
    firsts = {burst: path for path, burst in sorted(bursts.items(), reverse=True)}
    leaders = store.cache.files_at(
        firsts[bursts[f.path]] for f in files.values() if f.path in bursts
    )
    judged = set[tuple[str, str]]()
    for item, label in labels.items():
        if (file := files.get(item)) is None or file.path in problems:
            continue
        leader = leaders.get(firsts[bursts[file.path]]) if file.path in bursts else file
        if leader and leader.hash:
            lot = int(leader.hash, 16) % 10
            if lot in HELD_OUT_LOTS:
                if (leader.hash, label) not in judged:
                    shares.held_out[item] = label
                judged.add((leader.hash, label))
            elif lot == VALIDATION_LOT and validates:
                shares.validation[item] = label
            else:
                shares.teaching[item] = label
    return shares
