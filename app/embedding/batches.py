"""Embedding a batch of files. The same code runs in a thread here and in a task on a cluster."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

import numpy as np

from fieldmark.app.embedding.recipe import Recipe
from fieldmark.app.embedding.vectors import NOT_NUMBERS, as_bytes
from fieldmark.engine.arrays import Floats
from fieldmark.engine.backbone.embedder import Embedder, Features, Pixels, as_pixels
from fieldmark.engine.backbone.runtimes import open_embedder
from fieldmark.engine.backbone.views import second_view
from fieldmark.store.boxes import box_tag
from fieldmark.store.errors import UnreadableImageError
from fieldmark.store.images.decode import decoded
from fieldmark.store.images.folder import ImageFolder
from fieldmark.store.records import ImageFile

# A frame with more boxes is decoded again for the rest, so that their features fit in memory.
MOST_BOXES = 256


@lru_cache(maxsize=1)
def load_embedder(recipe: Recipe) -> Embedder:
    with recipe.loading() as weights:
        return open_embedder(recipe.backbone, weights, recipe.key)


def in_batches(files: Iterable[ImageFile], size: int) -> Iterator[list[ImageFile]]:
    """Of about that size, with the boxes of a frame together where the first of them was."""
    frames, batch = defaultdict(list), list[ImageFile]()
    for file in files:
        frames[file.path].append(file)
    for items in frames.values():
        for at in range(0, len(items), MOST_BOXES):
            if len(batch := batch + items[at : at + MOST_BOXES]) >= size:
                yield batch
                batch = []
    if batch:
        yield batch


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
        embedder, pixels, problems, seen = load_embedder(self.recipe), dict[str, Pixels](), {}, []
        for path, together in groupby(files, lambda file: file.path):
            frame, *others = together
            boxes = [file.box for file in (frame, *others)]
            try:
                frame = self.folder.hashed(frame)
                items = (frame._replace(box=box) for box in boxes)
                if new := [item for item in items if not self.is_known(item.content)]:
                    found, frame = self._read(new, embedder.side)
                    pixels |= found
                else:
                    frame = self.folder.identified(frame)
            except UnreadableImageError as error:
                problems[path] = str(error)
            except OSError as error:
                # Or every image would be written off as unreadable.
                self.folder.check_connected()
                problems[path] = f"cannot be read: {error.strerror}"
            seen += [frame._replace(box=box) for box in boxes]
        features = embedder.features(np.stack(list(pixels.values()))) if pixels else None
        return Passed(seen, problems, list(pixels), features)

    def _read(self, items: list[ImageFile], side: int) -> tuple[dict[str, Pixels], ImageFile]:
        """The items of one frame by their content, and the frame as it was found to be."""
        frame, boxes, pixels = items[0], [item.box for item in items], {}
        path, at_least = self.folder.locate(frame), side * (1 + self.second_views)
        with decoded(path, boxes, at_least=at_least) as pictures:
            for item, picture in zip(items, pictures, strict=True):
                if self.second_views:
                    seed = [int(str(item.hash), 16), *box_tag(item.box).encode()]
                    picture = second_view(picture, np.random.default_rng(seed))
                pixels[item.content] = as_pixels(picture, side)
            # A frame that has boxes was identified when it got them.
            frame = self.folder.identified(frame, None if any(boxes) else pictures[0])
            return pixels, frame._replace(remark=pictures[0].info.get("remark"))

    def pool(self, passed: Passed, projection: Floats) -> Embedded:
        by_hash: dict[str, bytes | None] = {}
        if passed.features:
            descriptors = load_embedder(self.recipe).describe(passed.features, projection)
            by_hash = dict(zip(passed.hashes, map(as_bytes, *descriptors), strict=True))
        spoilt = {
            file.path: NOT_NUMBERS for file in passed.files if not by_hash.get(file.content, True)
        }
        sound = {content: data for content, data in by_hash.items() if data}
        return Embedded(passed.files, passed.problems | spoilt, sound)

    def embed(self, files: Sequence[ImageFile], projection: Floats) -> Embedded:
        return self.pool(self.run_backbone(files), projection)
