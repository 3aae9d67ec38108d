"""The published model's guesses for a folder of images that the project has never seen."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from fieldmark.app.embedding import vectors
from fieldmark.app.embedding.batches import Job
from fieldmark.app.embedding.indexing import embed_here
from fieldmark.app.embedding.recipe import Recipe
from fieldmark.app.model.live import Live
from fieldmark.engine.backbone.descriptors import Descriptors
from fieldmark.engine.learning.classifier import Classifier
from fieldmark.engine.learning.suggestions import FAMILIAR
from fieldmark.store.cache.cache import Cache
from fieldmark.store.drafts import check_free, draft_of
from fieldmark.store.errors import InputError
from fieldmark.store.formats.tables import write_table
from fieldmark.store.images.folder import ImageFolder, check_is_folder
from fieldmark.store.records import ImageFile

COLUMNS = ("path", "label", "source", "confidence", "maybe_new")
AT_ONCE = 2048


class Guess(NamedTuple):
    path: str
    label: str
    confidence: float
    maybe_new: bool
    """Whether no labelled image is anything like it."""


class Predicted(NamedTuple):
    guesses: list[Guess]
    skipped: dict[str, str]
    """Why each unreadable file was left out, by path."""


def predict(
    live: Live,
    root: Path,
    out: Path | None,
    overwrite: bool,
    progress: Callable[[int, int], None] | None,
) -> Predicted:
    if out:
        if out.suffix.lower() not in (".csv", ".tsv") or out.is_dir():
            raise InputError(f"Guesses go into a table. End its name in .csv, not {out.name}.")
        check_free(out, overwrite=overwrite)
    check_is_folder(root)
    folder = ImageFolder(root)
    files, skipped = folder.walk()
    if not files:
        raise folder.has_no_images()
    advice, guesses = live.taught(), list[Guess]()
    classifier, (names, joining) = Classifier(advice.model.snapshot), advice.outputs()
    files = [file for file in files if file.path not in skipped]
    for paths, descriptors in _described(
        live.store.cache, Recipe.of(live.store), folder, files, skipped, progress
    ):
        found = classifier.guess(descriptors)
        chances = found.chances(joining)
        labels = [names[best] for best in chances.argmax(axis=1)]
        confidences = advice.calibration(chances.max(axis=1)).astype(float).round(4).tolist()
        guesses += map(Guess, paths, labels, confidences, (found.familiarity < FAMILIAR).tolist())
    if out:
        rows = (
            (g.path, g.label, "predicted", g.confidence, str(g.maybe_new).lower()) for g in guesses
        )
        with draft_of(out) as draft:
            write_table(draft, COLUMNS, (dict(zip(COLUMNS, row, strict=True)) for row in rows))
    return Predicted(guesses, skipped)


def _described(
    cache: Cache,
    recipe: Recipe,
    folder: ImageFolder,
    files: Sequence[ImageFile],
    skipped: dict[str, str],
    progress: Callable[[int, int], None] | None,
) -> Iterator[tuple[list[str], Descriptors]]:
    """A chunk at a time, and adding to `skipped`. Content that the cache knows is not embedded."""
    known = partial(cache.embedding_id, recipe.key)
    projection, data, done = vectors.stored_projection(cache, recipe), dict[str, bytes](), 0
    assert projection is not None
    for batch in embed_here(Job(recipe, folder, known), files, projection):
        skipped |= batch.problems
        for file in batch.files:
            if file.content in batch.by_hash:
                data[file.item] = batch.by_hash[file.content]
            elif number := known(file.content):
                data[file.item] = cache.embeddings([number])
        done += len(batch.files)
        if progress:
            progress(done, len(files))
        if data and (len(data) >= AT_ONCE or done == len(files)):
            joined = b"".join(data.values())
            yield list(data), vectors.from_bytes(cache, recipe, joined, len(data))
            data = {}
