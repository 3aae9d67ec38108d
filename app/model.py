"""A published model: the engine's snapshot with the paths and class names that it stands for."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import safetensors.numpy

from fieldmark.app.recipe import Recipe
from fieldmark.engine.arrays import UNLABELLED, Ints
from fieldmark.engine.snapshot import Snapshot
from fieldmark.store.location import Store
from fieldmark.store.state import LabelState


@dataclass(frozen=True, eq=False)
class Model:
    snapshot: Snapshot
    paths: list[str]
    classes: list[str]
    version: int = 0

    @cached_property
    def rows(self) -> dict[str, int]:
        return {path: row for row, path in enumerate(self.paths)}

    def to_bytes(self) -> bytes:
        arrays = {
            name: np.ascontiguousarray(array, np.float16 if array.dtype.kind == "f" else np.int32)
            for name, array in self.snapshot._asdict().items()
        }
        names = np.frombuffer(json.dumps([self.paths, self.classes]).encode(), np.uint8)
        return safetensors.numpy.save(arrays | {"names": names})

    @classmethod
    def from_bytes(cls, data: bytes, version: int = 0) -> "Model":
        arrays = safetensors.numpy.load(data)
        paths, classes = json.loads(arrays.pop("names").tobytes())
        return cls(Snapshot(**arrays), paths, classes, version)


def number_labels(
    state: LabelState, rows: Mapping[str, int], classes: Sequence[str] = ()
) -> tuple[Ints, list[str]]:
    """Each row's trusted label as a number, and the class names: `classes`, then any others."""
    numbers = {name: number for number, name in enumerate(classes)}
    labels = np.full(len(rows), UNLABELLED)
    for path, label in state.teaching_labels.items():
        if path in rows:
            labels[rows[path]] = numbers.setdefault(label, len(numbers))
    return labels, list(numbers)


def covers_pool(store: Store) -> bool:
    """Whether the published model knows exactly the images that are embedded now."""
    info = store.cache.model_info()
    now = (Recipe.of(store.labels).key, store.cache.pool_revision())
    return info is not None and (info.recipe, info.pool) == now


def is_current(store: Store) -> bool:
    """Whether it also knows every label."""
    info = store.cache.model_info()
    return info is not None and info.revision == store.labels.revision() and covers_pool(store)
