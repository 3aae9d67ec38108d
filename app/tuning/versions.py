"""The project's fine-tuned backbones: their files, and switching between them."""

import hashlib
import shutil
from dataclasses import replace
from pathlib import Path

from fieldmark.app.embedding.recipe import Recipe
from fieldmark.app.tuning import progress
from fieldmark.engine.tuning.plans import Plan
from fieldmark.store.directory import Store
from fieldmark.store.errors import InputError

WENT_BACK = "The model from before the last fine-tuning is in use again."


def folder_of(store: Store) -> Path:
    return store.directory / "fine-tuned"


def unfinished(store: Store, start: Recipe, plan: Plan) -> Path:
    """The checkpoint that a stopped run goes on from. Other settings have their own."""
    kind = hashlib.sha256(f"{start.key} {plan.lasting(1)}".encode()).hexdigest()[:12]
    return folder_of(store) / f"unfinished-{kind}.safetensors"


def adopt(store: Store, backbone: str, weights: Path) -> Recipe:
    """Name new weights after their content."""
    found = Recipe.chosen(backbone, weights)
    kept = weights.replace(folder_of(store) / f"{backbone}-{found.weights_hash}.safetensors")
    return replace(found, weights=str(kept))


def forget(store: Store, recipe: Recipe) -> None:
    """Free what was made from a backbone, unless the project can still use it."""
    from fieldmark.engine.backbone.compiled import folder_for

    if recipe.key not in {own.key for own in Recipe.of(store.labels).lineage}:
        store.cache.forget(recipe.key)
        store.cache.forget(recipe.views_key)
        shutil.rmtree(folder_for(recipe.key), ignore_errors=True)


def go_back(store: Store) -> None:
    with progress.alone(store):
        if (earlier := Recipe.of(store.labels).earlier) is None:
            raise InputError("This project's model is not a fine-tuned one.")
        earlier.save(store.labels)
        progress.conclude(store, [WENT_BACK])
