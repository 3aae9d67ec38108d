"""The project's fine-tuned backbones: their files, going back, and clearing what is superseded."""

import hashlib
import re
import shutil
from dataclasses import replace
from pathlib import Path
from urllib.parse import quote, unquote

from fieldmark.app.embedding.recipe import Recipe
from fieldmark.engine import backbone as engine_backbone
from fieldmark.engine.tuning.plans import Plan
from fieldmark.store.directory import Store
from fieldmark.store.errors import InputError

WEIGHTS_NAME = re.compile(r"(.+)-([0-9a-f]{12})\.safetensors")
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
    name = quote(backbone, safe="")  # One from the hub holds a colon and a slash.
    kept = weights.replace(folder_of(store) / f"{name}-{found.weights_hash}.safetensors")
    return replace(found, weights=str(kept))


def clear_embeddings(store: Store) -> None:
    """Keep the live backbone's, those to go back to, and the pretrained ones for duplicates."""
    lineage, model = Recipe.of(store).lineage, store.cache.model_info()
    kept = {own.key for own in (*lineage[:2], lineage[-1])} | {model and model.recipe}
    others = [key for key in store.cache.recipes() if not {key, key.rpartition("/")[0]} & kept]
    # A backbone that is on trial has embeddings too, and may have gone live just now.
    if others and not store.jobs.is_running("fine-tuning") and Recipe.of(store) == lineage[0]:
        store.cache.forget(*others)


def clear_weights(store: Store, *, but: Path) -> None:
    """Delete those of earlier runs that the project cannot go back to, with their compiled form."""
    kept = {but, *(Path(own.weights) for own in Recipe.of(store).lineage if own.weights)}
    for file in set(folder_of(store).iterdir()) - kept:
        if (named := WEIGHTS_NAME.fullmatch(file.name)) and named[1] != "unfinished":
            key = Recipe(unquote(named[1]), weights_hash=named[2]).key
            shutil.rmtree(engine_backbone.compiled.folder_for(key), ignore_errors=True)
            file.unlink()


def go_back(store: Store) -> None:
    if (earlier := Recipe.of(store).earlier) is None:
        raise InputError("This project's model is not a fine-tuned one.")
    with store.jobs.running("fine-tuning", patience=1):
        earlier.save(store)
        store.jobs.report("fine-tuning", remarks=[WENT_BACK])
