"""A project's images and labels as the engine's `Lesson`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image

from fieldmark.app.embedding.recipe import Recipe
from fieldmark.app.tuning.cores import learn_core
from fieldmark.app.tuning.shares import Shares
from fieldmark.engine.arrays import UNLABELLED, Ints
from fieldmark.engine.tuning.plans import Plan
from fieldmark.engine.tuning.training_set import Lesson
from fieldmark.store.directory import Store
from fieldmark.store.errors import FieldmarkError, InputError, UnreadableImageError
from fieldmark.store.images.decode import decode
from fieldmark.store.images.folder import ImageFolder
from fieldmark.store.records import ImageFile


@dataclass(frozen=True)
class PictureFiles:
    folder: ImageFolder
    files: Sequence[ImageFile]

    def __call__(self, row: int, at_least: int) -> Image.Image:
        path = self.folder.locate(file := self.files[row])
        try:
            return decode(path, file.box, at_least=at_least)
        except UnreadableImageError as error:
            raise FieldmarkError(
                f"{path}: {error}. Start fine-tuning again to carry on."
            ) from error


def classes_to_teach(shares: Shares) -> list[str]:
    classes = sorted({*shares.teaching.values()})
    if len(classes) < 2:
        raise InputError(
            "Fine-tuning needs several labels in each of two or more classes. Label more first."
        )
    return classes


def make_lesson(
    store: Store, plan: Plan, paths: Sequence[str], shares: Shares, classes: Sequence[str]
) -> Lesson:
    """A label of another class counts as none."""
    numbers, guesses = {name: number for number, name in enumerate(classes)}, None
    if plan.uses_guesses:
        teaching = {path: name for path, name in shares.teaching.items() if name in numbers}
        teacher = learn_core(store.cache, Recipe.of(store), paths, teaching)
        paths, guesses = teacher.paths, np.zeros((len(teacher.paths), len(classes)), np.float32)
        guesses[:, [numbers[name] for name in teacher.classes]] = teacher.soft_labels

    def numbered(labels: Mapping[str, str]) -> Ints:
        return np.array([numbers.get(labels.get(path, ""), UNLABELLED) for path in paths])

    files = store.cache.files_at(paths)
    pictures = PictureFiles(store.folder, [files[path] for path in paths])
    known, validation, tests = map(numbered, shares)
    return Lesson(pictures, len(classes), known, validation, tests, guesses)
