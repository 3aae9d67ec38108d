"""Embedding a batch of files. The same code runs in a thread here and in a task on a cluster."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from fieldmark.app.embedding.recipe import Recipe
from fieldmark.app.embedding.vectors import NOT_NUMBERS, as_bytes
from fieldmark.engine.arrays import Floats
from fieldmark.engine.backbone.embedder import Embedder, Features, Pixels, as_pixels
from fieldmark.engine.backbone.runtimes import open_embedder
from fieldmark.engine.backbone.views import second_view
from fieldmark.store.errors import UnreadableImageError
from fieldmark.store.images.decode import decoded
from fieldmark.store.images.folder import ImageFolder
from fieldmark.store.records import ImageFile


@lru_cache(maxsize=1)
def load_embedder(recipe: Recipe) -> Embedder:
    with recipe.loading() as weights:
        return open_embedder(recipe.backbone, weights, recipe.key)


class Embedded(NamedTuple):
    files: list[ImageFile]
    """With their hashes and capture time."""
    problems: dict[str, str]
    by_hash: dict[str, bytes]


class Passed(NamedTuple):
    """Through the backbone, but not yet pooled."""

    files: list[ImageFile]
    problems: dict[str, str]
    hashes: list[str]
    features: Features | None


class Job(NamedTuple):
    recipe: Recipe
    folder: ImageFolder
    is_known: Callable[[str], object]
    """Whether content with this hash is embedded already."""
    second_views: bool = False

    def run_backbone(self, files: Sequence[ImageFile]) -> Passed:
        embedder, pixels, problems, seen = load_embedder(self.recipe), {}, {}, []
        for file in files:
            try:
                file = self.folder.hashed(file)
                if self.is_known(content := str(file.hash)):
                    file = self.folder.identified(file)
                else:
                    pixels[content], file = self._read(file, embedder.side)
            except UnreadableImageError as error:
                problems[file.path] = str(error)
            except OSError as error:
                # Or every image would be written off as unreadable.
                self.folder.check_connected()
                problems[file.path] = f"cannot be read: {error.strerror}"
            seen.append(file)
        features = embedder.features(np.stack(list(pixels.values()))) if pixels else None
        return Passed(seen, problems, list(pixels), features)

    def _read(self, file: ImageFile, side: int) -> tuple[Pixels, ImageFile]:
        with decoded(self.folder.locate(file), at_least=side * (1 + self.second_views)) as image:
            random = np.random.default_rng(int(str(file.hash), 16))
            pixels = as_pixels(second_view(image, random) if self.second_views else image, side)
            return pixels, self.folder.identified(file, image)._replace(
                remark=image.info.get("remark")
            )

    def pool(self, passed: Passed, projection: Floats) -> Embedded:
        by_hash: dict[str | None, bytes | None] = {}
        if passed.features:
            descriptors = load_embedder(self.recipe).describe(passed.features, projection)
            by_hash = dict(zip(passed.hashes, map(as_bytes, *descriptors), strict=True))
        spoilt = {
            file.path: NOT_NUMBERS for file in passed.files if not by_hash.get(file.hash, True)
        }
        sound = {content: data for content, data in by_hash.items() if content and data}
        return Embedded(passed.files, passed.problems | spoilt, sound)

    def embed(self, files: Sequence[ImageFile], projection: Floats) -> Embedded:
        return self.pool(self.run_backbone(files), projection)
