"""Where each of a model's rows stands, as arrays that follow the log a change at a time."""

import json
from typing import NamedTuple, get_args

import numpy as np

from fieldmark.app.model.published import Model
from fieldmark.engine.arrays import Ints, Mask
from fieldmark.store.directory import Store
from fieldmark.store.records import Status

CODES = {status: code for code, status in enumerate([None, "gone", *get_args(Status)])}


class Standings(NamedTuple):
    revision: int
    statuses: Ints
    class_ids: Ints
    """0 for none."""
    actions: Ints
    rejected: dict[int, list[int]]
    """The classes that an expert has ruled out, by row."""

    @classmethod
    def of(cls, store: Store, model: Model, before: "Standings | None") -> "Standings":
        revision = store.log.revision()
        if before is None or store.state.has_moves(before.revision):
            zeros = np.zeros(len(model.items), dtype=np.int64)
            before = cls(0, zeros.astype(np.int8), zeros, zeros, {})
            before.statuses[model.gone] = CODES["gone"]
        now = cls(revision, *(part.copy() for part in before[1:]))  # type: ignore[arg-type]
        for item, status, class_id, action, rejected in store.state.changes(before.revision):
            if (row := model.rows.get(item)) is not None:
                now.statuses[row], now.class_ids[row] = CODES[status], class_id
                now.actions[row] = action
                now.rejected.pop(row, None)
                if rejected:
                    now.rejected[row] = json.loads(rejected)
        return now

    def are(self, *statuses: str | None) -> Mask:
        return np.array([status in statuses for status in CODES])[self.statuses]
