"""A published model: the engine's snapshot with the items and classes that it stands for."""

import json
import shutil
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TypeVar

import numpy as np

from fieldmark.engine.arrays import UNLABELLED, Ints
from fieldmark.engine.learning.snapshot import Snapshot
from fieldmark.engine.learning.suggestions import MOST_RESCORED
from fieldmark.store.cache.cache import ModelInfo
from fieldmark.store.directory import Store

Label = TypeVar("Label")


@dataclass(frozen=True, eq=False)
class Model:
    info: ModelInfo
    snapshot: Snapshot
    items: list[str]
    file_ids: Ints
    classes: list[int]
    sees_subjects: bool
    """Whether it knows the frames of fixed cameras by what moves in them."""
    losses: int | None
    """The cache's note of that name, when `gone` was true."""
    gone: Ints = field(default_factory=lambda: np.arange(0))
    """The rows whose file has left its path, which may now name another picture."""

    @cached_property
    def rows(self) -> dict[str, int]:
        rows = dict(zip(self.items, range(len(self.items)), strict=True))
        for row in self.gone.tolist():
            del rows[self.items[row]]
        return rows

    @property
    def is_large(self) -> bool:
        """Whether labels given since move only the guesses near them."""
        return len(self.items) > MOST_RESCORED

    def publish(self, store: Store) -> None:
        """Write the arrays into a new folder, then make it the live one in one transaction."""
        folder = store.directory / "models" / self.info.id
        folder.mkdir(parents=True)
        try:
            for name, array in (self.snapshot._asdict() | {"file_ids": self.file_ids}).items():
                np.save(folder / name, array)
            names = [self.items, self.classes, self.sees_subjects, self.losses]
            (folder / "names.json").write_text(json.dumps(names))
            store.cache.set_model_info(self.info)
        finally:
            live = store.cache.model_info()
            for other in folder.parent.iterdir():
                if not live or other.name != live.id:
                    shutil.rmtree(other, ignore_errors=True)

    @classmethod
    def live(cls, store: Store, loaded: "Model | None" = None) -> "Model | None":
        """The one that was `loaded` before, if nothing has changed."""
        if not loaded or loaded.info != store.cache.model_info():
            loaded = cls._load(store)
        if loaded and loaded.losses != (losses := store.cache.note("losses")):
            gone = np.flatnonzero(~np.isin(loaded.file_ids, store.cache.file_ids()))
            return replace(loaded, losses=losses, gone=gone)
        return loaded

    @classmethod
    def _load(cls, store: Store) -> "Model | None":
        """Mapped, not read, so that a large model opens at once and processes share it."""
        while (info := store.cache.model_info()) and info.id:
            folder = store.directory / "models" / info.id
            try:
                *arrays, file_ids = (
                    np.asarray(np.load(folder / f"{name}.npy", mmap_mode="r"))
                    for name in (*Snapshot._fields, "file_ids")
                )
                items, classes, sees_subjects, losses = json.loads(
                    (folder / "names.json").read_bytes()
                )
                return cls(info, Snapshot(*arrays), items, file_ids, classes, sees_subjects, losses)
            except (FileNotFoundError, ValueError, EOFError):
                # Replaced just now, or else damaged, and then the next retraining makes another.
                store.cache.void_model(info)
        return None


def number_labels(
    teaching: Mapping[str, Label], rows: Mapping[str, int]
) -> tuple[Ints, list[Label]]:
    """Each row's label as a number, and the class of each number."""
    numbers, labels = dict[Label, int](), np.full(len(rows), UNLABELLED, dtype=np.int32)
    for item, label in teaching.items():
        if item in rows:
            labels[rows[item]] = numbers.setdefault(label, len(numbers))
    return labels, list(numbers)
