"""Which backbone a project uses, and the key under which its embeddings are cached."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from fieldmark.engine.errors import BackboneError
from fieldmark.store.directory import Store
from fieldmark.store.errors import FieldmarkError, InputError

DEFAULT_BACKBONE = "vit_small_patch14_dinov2.lvd142m"
# Raise this when decoding, resizing or what is cached changes, so that two kinds never mix.
PREPROCESSING = 1


@dataclass(frozen=True)
class Recipe:
    backbone: str = DEFAULT_BACKBONE
    weights: str | None = None
    weights_hash: str = "hub"
    earlier: "Recipe | None" = None
    """For a fine-tuned backbone, the one that it took over from."""

    @classmethod
    def chosen(cls, backbone: str, weights: Path | None) -> "Recipe":
        if weights is None:
            return cls(backbone)
        if not weights.is_file():
            raise InputError(f"No weights file {weights}.")
        with weights.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()[:12]
        return cls(backbone, str(weights.absolute()), digest)

    def choosing(self, backbone: str | None, weights: Path | None) -> "Recipe":
        """Naming again what a fine-tuning started from keeps the fine-tuning."""
        chosen, root = Recipe.chosen(backbone or self.backbone, weights), self.lineage[-1]
        if chosen.weights_hash == root.weights_hash and backbone in (None, root.backbone):
            return self._rooted_in(replace(root, weights=chosen.weights))
        is_own = chosen.key == self.key or (
            self.earlier and (backbone, weights) == (self.backbone, None)
        )
        return self if is_own else chosen

    def _rooted_in(self, root: "Recipe") -> "Recipe":
        return replace(self, earlier=self.earlier._rooted_in(root)) if self.earlier else root

    @classmethod
    def of(cls, store: Store) -> "Recipe":
        return cls._from(json.loads(store.labels_file.setting("backbone") or "{}"), store.directory)

    @classmethod
    def _from(cls, fields: dict[str, Any], directory: Path) -> "Recipe":
        if not fields.get("earlier"):
            return cls(**fields)
        earlier, weights = cls._from(fields["earlier"], directory), directory / fields["weights"]
        # Backups hold the labels alone, and must be enough to go on with.
        if not weights.is_file():
            return earlier
        return replace(cls(**fields), weights=str(weights), earlier=earlier)

    def save(self, store: Store) -> None:
        store.labels_file.set_setting("backbone", json.dumps(self._fields(store.directory)))

    def _fields(self, directory: Path) -> dict[str, Any]:
        fields: dict[str, Any] = {
            "backbone": self.backbone,
            "weights": self.weights,
            "weights_hash": self.weights_hash,
        }
        if self.earlier and self.weights:
            # Relative, so that the project can be moved.
            fields["weights"] = Path(self.weights).relative_to(directory).as_posix()
            fields["earlier"] = self.earlier._fields(directory)
        return fields

    @property
    def lineage(self) -> list["Recipe"]:
        """This one, and back to the one that was never fine-tuned here."""
        return [self, *(self.earlier.lineage if self.earlier else [])]

    @contextmanager
    def loading(self) -> Iterator[Path | None]:
        """Gives the weights' file, and turns a failure to load them into a `FieldmarkError`."""
        try:
            yield Path(self.weights) if self.weights else None
        except BackboneError as error:
            raise FieldmarkError(str(error)) from error

    @property
    def key(self) -> str:
        return f"{self.backbone}/{self.weights_hash}/{PREPROCESSING}"

    @property
    def views_key(self) -> str:
        return f"{self.key}/views"

    @property
    def subjects_key(self) -> str:
        return f"{self.key}/subjects"
