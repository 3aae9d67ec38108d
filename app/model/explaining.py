"""Why this class? Joins the live model to the backbone, for one image."""

import threading
from functools import cache, lru_cache

import torch

from fieldmark.app.embedding.recipe import Recipe
from fieldmark.app.embedding.vectors import stored_projection
from fieldmark.app.model.advice import Advice
from fieldmark.app.model.live import BACKBONE_CHANGED
from fieldmark.engine.arrays import Floats
from fieldmark.engine.backbone.device import Placement, best_device
from fieldmark.engine.backbone.pytorch import Backbone
from fieldmark.engine.backbone.saliency import saliency
from fieldmark.store.boxes import spoken
from fieldmark.store.directory import Store
from fieldmark.store.errors import FieldmarkError, InputError
from fieldmark.store.images.decode import decode

# An explanation hooks into the one shared backbone.
_one_at_a_time = threading.Lock()


@lru_cache(maxsize=1)
def load_backbone(recipe: Recipe, device: torch.device) -> Backbone:
    """In PyTorch, since an explanation needs gradients."""
    with recipe.loading() as weights:
        return Backbone(recipe.backbone, weights).to(device)


@cache
def _placement() -> Placement:
    return Placement(best_device())


def prepare(store: Store) -> None:
    """Load the backbone ahead of the first question."""
    with _one_at_a_time:
        _placement().run(lambda device, _: load_backbone(Recipe.of(store), device))


def explain(advice: Advice, path: str, label: str | int, rather_than: str | int | None) -> Floats:
    store = advice.store
    recipe, file = Recipe.of(store), store.cache.file(path)
    if file is None or path not in advice.model.rows:
        raise InputError(f"{spoken(path)!r} is not an embedded image of this project.")
    projection = stored_projection(store.cache, recipe)
    if projection is None or advice.model.info.recipe != recipe.key:
        raise FieldmarkError(BACKBONE_CHANGED)
    direction = advice.likeness(path, label)
    if rather_than:
        direction = direction - advice.likeness(path, rather_than)

    def on(device: torch.device, _: int) -> Floats:
        backbone = load_backbone(recipe, device)
        image = decode(store.folder.locate(file), file.box, at_least=backbone.side)
        return saliency(backbone, image, projection, advice.model.snapshot.whitening @ direction)

    with _one_at_a_time:
        return _placement().run(on)
