"""Writing a data set so that it appears whole or not at all."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from fieldmark.store import formats
from fieldmark.store.directory import DEFAULT_DIRECTORY, LABELS_FILE, Store
from fieldmark.store.drafts import check_free, draft_of
from fieldmark.store.errors import InputError
from fieldmark.store.formats import (
    card,
    class_folders,
    fiftyone,
    hugging_face,
    label_studio,
    ownership,
    tables,
)
from fieldmark.store.formats.data_set import DataSet
from fieldmark.store.formats.detection import coco, detection_sets, megadetector, yolo
from fieldmark.store.images.folder import EXPORT_MANIFEST


class Format(NamedTuple):
    title: str
    suffix: str
    """Empty for a folder with the images in it."""
    write: Callable[[Path, DataSet], None]
    arranged: Callable[[DataSet], DataSet] = lambda data: data
    """The data set as it will be written, which is what its card must describe."""
    remarks: Callable[[DataSet], list[str]] = lambda data: []
    """What whoever exports must be told, on screen and on the card."""
    omitted: Callable[[DataSet], detection_sets.Omitted] | None = None
    """Only for formats that give a frame with all of its boxes."""


FORMATS = {
    "csv": Format("A table (CSV)", ".csv", tables.write_csv),
    "xlsx": Format(
        "An Excel workbook", ".xlsx", lambda *given: formats.workbooks.write_workbook(*given)
    ),
    "parquet": Format(
        "A Parquet table", ".parquet", lambda *given: formats.parquet.write_parquet(*given)
    ),
    "folders": Format(
        "A folder for each class",
        "",
        class_folders.write_class_folders,
        class_folders.with_same_classes,
    ),
    "huggingface": Format("Hugging Face imagefolder", "", hugging_face.write_imagefolder),
    "label-studio": Format("Label Studio JSON", ".json", label_studio.write_tasks),
    "fiftyone": Format("FiftyOne", "", fiftyone.write_classification),
    "coco": Format("COCO, or COCO Camera Traps", ".json", coco.write_coco, omitted=coco.omitted),
    "yolo": Format("YOLO boxes", "", yolo.write_detections, omitted=detection_sets.incomplete),
    "megadetector": Format(
        "MegaDetector JSON", ".json", megadetector.write_results, omitted=detection_sets.unboxed
    ),
}
BY_SUFFIX = {".csv": "csv", ".tsv": "csv", ".xlsx": "xlsx", ".parquet": "parquet", "": "folders"}


def check_destination(
    store: Store, out: Path, name: str | None, *, overwrite: bool, more: Mapping[str, Format] = {}
) -> Format:
    """Refuse an export that would do harm, and return its format."""
    known = {**FORMATS, **more}
    if (format := known.get(name or BY_SUFFIX.get(out.suffix.lower(), ""))) is None:
        cause = f"There is no format {name!r}" if name else f"Cannot tell how to write {out.name}"
        raise InputError(f"{cause}. Choose a --format: {', '.join(known)}, model.")
    its_card = _beside(out, card.CARD_FILE)
    if format.suffix and its_card.exists() and not ownership.is_card(its_card):
        raise InputError(f"{its_card} is in the way. Choose another name.")
    if not out.exists() or (not format.suffix and out.is_dir() and not any(out.iterdir())):
        return format
    check_free(out, overwrite=overwrite)
    holds_project = any(p.is_relative_to(out) for p in (store.directory, store.folder.root))
    if format.suffix:
        is_export = out.is_file() and (out.suffix.lower() == format.suffix or its_card.exists())
    else:
        is_project = any((out / part).exists() for part in (DEFAULT_DIRECTORY, LABELS_FILE))
        is_export = (out / EXPORT_MANIFEST).exists() and not is_project
    if holds_project or not is_export:
        raise InputError(f"{out} is not an earlier export of this kind, so it is not replaced.")
    ownership.check_nothing_added(out)
    return format


def write_export(out: Path, format: Format, data: DataSet, card_text: str) -> None:
    with draft_of(out) as draft:
        if not format.suffix:
            draft.mkdir()
        format.write(draft, data)
        card_file, embeddings_file = (
            _beside(draft, name) if format.suffix else draft / name
            for name in (card.CARD_FILE, card.EMBEDDINGS_FILE)
        )
        card_file.write_text(card_text, encoding="utf-8")
        if data.embeddings is not None and format is not FORMATS["parquet"]:
            np.save(embeddings_file, data.embeddings)
        if format.suffix:
            # The table goes first and comes last, so it never lies beside another's embeddings.
            old_embeddings = _beside(out, card.EMBEDDINGS_FILE)
            is_ours = ownership.tells_of_embeddings(_beside(out, card.CARD_FILE))
            if embeddings_file.exists() and old_embeddings.exists() and not is_ours:
                raise InputError(f"{old_embeddings} is in the way. Choose another name.")
            if embeddings_file.exists() or (is_ours and old_embeddings.exists()):
                out.unlink(missing_ok=True)
                old_embeddings.unlink(missing_ok=True)
            for companion in set(draft.parent.iterdir()) - {draft}:
                companion.replace(out.parent / companion.name)
        else:
            # Again, since copying the images can take an hour.
            ownership.check_nothing_added(out)


def _beside(out: Path, name: str) -> Path:
    return out.with_name(f"{out.name}.{name}")
