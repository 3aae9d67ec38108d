"""Which jobs share a worker. Lanes run side by side, so a slow job holds up only its own."""

from fieldmark.store.cache.jobs import Kind

# By the first job in each. These two last as long as the app.
STANDING: dict[Kind, tuple[Kind, ...]] = {
    "scanning": (
        "scanning",
        "embedding",
        "finding subjects",
        "second views",
        "backing up",
        "clearing",
    ),
    "retraining": ("retraining",),
}
# These get a worker when they are asked for, which gives its memory back when they are done.
ON_DEMAND: tuple[Kind, ...] = ("the map", "duplicates", "fine-tuning")
LANES = STANDING | {kind: (kind,) for kind in ON_DEMAND}
LOG_FILE = "jobs.log"
