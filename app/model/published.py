"""A published model: the engine's snapshot with the paths and class names that it stands for."""

import json
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fieldmark.engine.arrays import UNLABELLED, Ints
from fieldmark.engine.learning.snapshot import Snapshot
from fieldmark.engine.learning.suggestions import MOST_RESCORED
from fieldmark.store.cache.cache import ModelInfo
from fieldmark.store.directory import Store


@dataclass(frozen=True, eq=False)
class Model:
    info: ModelInfo
    snapshot: Snapshot
    paths: list[str]
    file_ids: Ints
    classes: list[str]

    @cached_property
    def rows(self) -> dict[str, int]:
        return dict(zip(self.paths, range(len(self.paths)), strict=True))

    @property
    def is_large(self) -> bool:
        """Whether labels given since move only the guesses near them."""
        return len(self.paths) > MOST_RESCORED

    def publish(self, store: Store) -> None:
        """Write the arrays into a new folder, then make it the live one in one transaction."""
        folder = store.directory / "models" / self.info.id
        folder.mkdir(parents=True)
        try:
            for name, array in (self.snapshot._asdict() | {"file_ids": self.file_ids}).items():
                np.save(folder / name, array)
            (folder / "names.json").write_text(json.dumps([self.paths, self.classes]))
            store.cache.set_model_info(self.info)
        finally:
            live = store.cache.model_info()
            for other in folder.parent.iterdir():
                if not live or other.name != live.id:
                    shutil.rmtree(other, ignore_errors=True)

    @classmethod
    def live(cls, store: Store) -> "Model | None":
        """Mapped, not read, so that a large model opens at once and processes share it."""
        while info := store.cache.model_info():
            folder = store.directory / "models" / info.id
            try:
                *arrays, file_ids = (
                    np.asarray(np.load(folder / f"{name}.npy", mmap_mode="r"))
                    for name in (*Snapshot._fields, "file_ids")
                )
                paths, classes = json.loads((folder / "names.json").read_bytes())
                return cls(info, Snapshot(*arrays), paths, file_ids, classes)
            except (FileNotFoundError, ValueError, EOFError):
                # Replaced just now, or else damaged, and then the next retraining makes another.
                if store.cache.model_info() == info:
                    store.cache.set_model_info(None)
        return None


def number_labels(
    teaching: Mapping[str, str], rows: Mapping[str, int], classes: Sequence[str] = ()
) -> tuple[Ints, list[str]]:
    """Each row's label as a number, and the class names: `classes`, then any others."""
    numbers = {name: number for number, name in enumerate(classes)}
    labels = np.full(len(rows), UNLABELLED, dtype=np.int32)
    for path, label in teaching.items():
        if path in rows:
            labels[rows[path]] = numbers.setdefault(label, len(numbers))
    return labels, list(numbers)
