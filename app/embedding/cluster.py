"""Embedding on a Ray cluster. Its tasks only read images; the results come back to one writer."""

import logging
import os
import pickle
from collections.abc import Iterator, Sequence
from typing import Any

from fieldmark.app.embedding.batches import Embedded, Job, in_batches, load_embedder
from fieldmark.engine.arrays import Floats
from fieldmark.engine.backbone.device_choice import VARIABLE, chosen_device
from fieldmark.store.errors import FieldmarkError, InputError
from fieldmark.store.records import ImageFile

FILES_IN_A_TASK = (8, 256)
TASKS_FOR_EACH_CORE = 8


def embed_on_ray(
    address: str, job: Job, files: Sequence[ImageFile], projection: Floats
) -> Iterator[Embedded]:
    if not files:
        return
    if address == "local":
        raise InputError("--ray needs a running cluster. Without it, every core here is used.")
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    # Under `uv run`, Ray would send the current directory to every node, and start workers there.
    os.environ["RAY_ENABLE_UV_RUN_RUNTIME_ENV"] = "0"
    try:
        import ray.data  # noqa: PLC0415, since it is optional.
    except ImportError:
        raise FieldmarkError(
            'Ray is not installed. In a clone, run: pip install ".[ray]"'
        ) from None
    try:
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (ConnectionError, ValueError) as error:
        raise FieldmarkError(f"No Ray cluster answers at {address}: {error}") from error
    try:
        logging.getLogger("ray.data").setLevel(logging.CRITICAL)
        ray.data.DataContext.get_current().enable_progress_bars = False
        cores, gpus = (int(ray.cluster_resources().get(kind, 0)) for kind in ("CPU", "GPU"))
        gpus *= (device := chosen_device()) != "cpu"
        size = len(files) // (TASKS_FOR_EACH_CORE * max(cores, 1))
        size = min(max(size, FILES_IN_A_TASK[0]), FILES_IN_A_TASK[1])
        # Ray's tables hold bytes best. They pass only between this run's own processes.
        parts = [{"files": pickle.dumps(part)} for part in in_batches(files, size)]
        embedded = ray.data.from_items(parts, override_num_blocks=len(parts)).flat_map(
            _embed,
            fn_args=(job, projection, device),
            num_cpus=1,
            # Several tasks share a GPU, so that their decoding keeps it fed.
            num_gpus=max(min(gpus / max(cores, 1), 1), 1 / 8) if gpus else 0,
            # By default, a worker with a GPU ends after each task, and its model with it.
            max_calls=0,
        )
        for rows in embedded.iter_batches(batch_size=None, prefetch_batches=0):
            yield from map(pickle.loads, rows["result"])
    except ray.exceptions.RayError as error:
        reason = str(getattr(error, "cause", error)).strip().splitlines()[-1]
        raise FieldmarkError(f"The cluster failed: {reason} What is done is kept.") from error
    finally:
        ray.shutdown()


def _embed(
    row: dict[str, Any], job: Job, projection: Floats, device: str
) -> list[dict[str, bytes]]:
    # Without a number, since Ray shows each task only its own card.
    os.environ[VARIABLE] = device.partition(":")[0]
    files, size = pickle.loads(row["files"]), load_embedder(job.recipe).batch
    results = (job.embed(batch, projection) for batch in in_batches(files, size))
    return [{"result": pickle.dumps(result)} for result in results]
