"""A project's counts, from queries that cost the same at any size."""

from dataclasses import dataclass

from fieldmark.app.embedding.recipe import Recipe
from fieldmark.store.directory import Store


@dataclass(frozen=True)
class ProjectStatus:
    images: int
    """This and the next three count items: a frame with boxes as that many."""
    embedded: int
    labelled: int
    accepted: int
    """Among the labelled."""
    classes: int
    skipped_files: int
    model_version: int
    model_labels: int
    backbone: str
    fine_tuned: bool
    failed_jobs: dict[str, str]
    """Why each job that kept failing has stopped."""


def status_of(store: Store) -> ProjectStatus:
    cache, counts = store.cache, store.state.counts()
    recipe, model = Recipe.of(store), cache.model_info()
    return ProjectStatus(
        images=cache.count_images(),
        embedded=cache.count_embedded(recipe.key),
        labelled=counts.total,
        accepted=counts.accepted.total(),
        classes=len(store.state.classes()),
        skipped_files=cache.count_skipped(),
        model_version=model.version if model else 0,
        model_labels=model.labels if model else 0,
        backbone=recipe.backbone,
        fine_tuned=recipe.earlier is not None,
        failed_jobs={job.kind: job.error for job in store.jobs.all() if job.state == "failed"},
    )
