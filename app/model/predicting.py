"""The published model's guesses for a folder of images that the project has never seen."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from fieldmark.app.embedding import vectors
from fieldmark.app.embedding.batches import Job
from fieldmark.app.embedding.indexing import embed_here, in_threads
from fieldmark.app.embedding.recipe import Recipe
from fieldmark.app.embedding.subjects import describe_take
from fieldmark.app.embedding.takes import Take, takes_of, where_usual
from fieldmark.app.model.live import Counting, Live
from fieldmark.engine.arrays import Floats
from fieldmark.engine.learning.classifier import Classifier
from fieldmark.engine.learning.suggestions import FAMILIAR
from fieldmark.store import formats
from fieldmark.store.boxes import Box, item_name, parse_item
from fieldmark.store.bursts import burst_gap, find_bursts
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
    box: Box | None = None

    @property
    def item(self) -> str:
        return item_name(self.path, self.box)


class Predicted(NamedTuple):
    guesses: list[Guess]
    skipped: dict[str, str]
    """Why each unreadable file was left out, by path."""


def predict(
    live: Live,
    root: Path,
    out: Path | None,
    overwrite: bool,
    progress: Counting | None,
    boxes: Path | None,
    min_score: float,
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
    files = [file for file in files if file.path not in skipped]
    if boxes:
        files = formats.import_boxes.items_in(boxes, folder, files, min_score)
    advice, cache, recipe = live.taught(), live.store.cache, Recipe.of(live.store)
    classifier, (names, joining) = Classifier(advice.model.snapshot), advice.outputs()
    projection = vectors.stored_projection(cache, recipe)
    assert projection is not None

    def guessed(embeddings: Iterator[tuple[str, bytes]]) -> Iterator[tuple[str, Guess]]:
        while chunk := dict(islice(embeddings, AT_ONCE)):
            data = b"".join(chunk.values())
            found = classifier.guess(vectors.from_bytes(cache, recipe, data, len(chunk)))
            chances, is_new = found.chances(joining), (found.familiarity < FAMILIAR).tolist()
            labels = [names[best] for best in chances.argmax(axis=1)]
            confidences = advice.calibration(chances.max(axis=1)).astype(float).round(4).tolist()
            paths, places = zip(*map(parse_item, chunk), strict=True)
            guesses = map(Guess, paths, labels, confidences, is_new, places)
            yield from zip(chunk, guesses, strict=True)

    reader = _Reader(cache, recipe, folder, projection, progress or (lambda *_: None))
    by_item = dict(guessed(reader.wholes(files, skipped)))
    if advice.model.sees_subjects:
        takes = reader.takes(burst_gap(live.store))
        by_subject = dict(guessed(reader.subjects(takes)))
        looked_at = (path for take in takes for paths in take.values() for path in paths)
        by_item |= {path: by_subject[path] for path in where_usual(by_subject, looked_at)}
    guesses = list(by_item.values())
    if out:
        blank = dict.fromkeys(COLUMNS + Box._fields * bool(boxes), "")
        with draft_of(out) as draft:
            write_table(draft, list(blank), (blank | _record(guess) for guess in guesses))
    return Predicted(guesses, skipped)


def _record(guess: Guess) -> dict[str, object]:
    cells = guess.path, guess.label, "predicted", guess.confidence, str(guess.maybe_new).lower()
    return dict(zip(COLUMNS, cells, strict=True)) | (guess.box._asdict() if guess.box else {})


@dataclass
class _Reader:
    """Gives embeddings by item, and stores none. What the cache knows is not embedded again."""

    cache: Cache
    recipe: Recipe
    folder: ImageFolder
    projection: Floats
    progress: Counting
    readable: dict[str, ImageFile] = field(default_factory=dict)

    def wholes(
        self, files: Sequence[ImageFile], skipped: dict[str, str]
    ) -> Iterator[tuple[str, bytes]]:
        """Adds to `skipped`."""
        known, done = partial(self.cache.embedding_id, self.recipe.key), 0
        for batch in embed_here(Job(self.recipe, self.folder, known), files, self.projection):
            skipped |= batch.problems
            for file in batch.files:
                data = batch.by_hash.get(file.content)
                if not data and (number := known(file.content)):
                    data = self.cache.embeddings([number])
                if data:
                    self.readable[file.item] = file
                    yield file.item, data
            done += len(batch.files)
            self.progress(done, len(files))

    def takes(self, gap: float) -> list[Take]:
        """Among the files that have been read."""
        bursts = find_bursts({file.path: file for file in self.readable.values()}.values(), gap)
        wholes = bursts.keys() & self.readable.keys()
        files = (self.readable[path] for path in where_usual(wholes, self.readable))
        in_order = sorted(files, key=lambda file: (file.taken, file.path))
        return takes_of((file.path, bursts[file.path], file.content) for file in in_order)

    def subjects(self, takes: Sequence[Take]) -> Iterator[tuple[str, bytes]]:
        """For the frames whose camera was fixed."""
        stored = self.cache.embeddings_under(self.recipe.subjects_key)
        new = [take for take in takes if not take.keys() <= stored.keys()]
        frames = ({key: self.readable[paths[0]] for key, paths in take.items()} for take in new)
        made = in_threads(partial(describe_take, self.recipe, self.folder, self.projection), frames)
        for done, take in enumerate(takes, 1):
            if take.keys() <= stored.keys():
                ids = {key: stored[key][0] for key in take if stored[key][1]}
                found = {key: self.cache.embeddings([own]) for key, own in ids.items()}
            else:
                found = next(made)
            yield from ((path, data) for key, data in found.items() if data for path in take[key])
            self.progress(done, len(takes))
