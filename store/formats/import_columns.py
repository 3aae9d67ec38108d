"""Which of an import's other columns are new, and whether they are a frame's or a box's."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from fieldmark.store import bursts
from fieldmark.store.boxes import parse_item
from fieldmark.store.directory import Store
from fieldmark.store.errors import InputError
from fieldmark.store.formats.data_set import IMPORTED
from fieldmark.store.labels.state import cells_of
from fieldmark.store.records import IncomingLabel

Cells = dict[str, dict[str, str]]
"""By item."""


def new_cells(store: Store, rows: Sequence[IncomingLabel]) -> Cells:
    given: Cells = defaultdict(dict)
    for row in rows:
        for name, text in row.columns.items():
            if given[row.item].setdefault(name, text) != text:
                raise InputError(f"{row.origin} gives {row.path!r} a second {name!r}. Keep one.")
    if not given:
        return {}
    kept, new = store.state.columns(with_kept_rows=True), defaultdict[str, dict[str, str]](dict)
    of_boxes, repeated = _of_boxes(rows, kept), _repeats_bursts(store, rows)
    for item, cells in given.items():
        known = cells_of(kept, item)
        for name, text in cells.items():
            is_known = text in (known.get(name), known.get(name.removesuffix(IMPORTED)))
            if not is_known and not (name == "burst" and repeated):
                new[item if name in of_boxes else parse_item(item)[0]][name] = text
    return dict(new)


def _of_boxes(rows: Sequence[IncomingLabel], kept: Mapping[str, Mapping[str, str]]) -> set[str]:
    """The columns that differ between the rows of a frame. Any other is the frame's."""
    names = {name for item, cells in kept.items() if parse_item(item)[1] for name in cells}
    first = dict[str, Mapping[str, str]]()
    for row in rows:
        if row.box or row.columns:
            other = first.setdefault(row.path, row.columns)
            names |= {name for name, _ in other.items() ^ row.columns.items()}
    return names


def _repeats_bursts(store: Store, rows: Sequence[IncomingLabel]) -> bool:
    """As a column, the bursts in the project's own export would no longer follow the gap."""
    given = {row.path: row.columns["burst"] for row in rows if "burst" in row.columns}
    return bool(given) and given.items() <= bursts.bursts_of(store).items()
