"""What a data set for detectors may hold: a frame in it claims that it has no other object."""

from collections.abc import Mapping

from fieldmark.store.errors import InputError
from fieldmark.store.formats.data_set import DataSet
from fieldmark.store.records import Prediction

INCOMPLETE = "Images left out, since some of their boxes are unlabelled, set aside or filtered out"
UNBOXED = "Images left out, since they are labelled as a whole and have no box around the object"

Omitted = Mapping[str, list[str]]
"""The paths of the frames that a format cannot show truthfully, by the reason."""


def objects(data: DataSet, path: str) -> list[Prediction]:
    """The labelled boxes of a frame, without those around nothing."""
    return [r for r in data.frames.get(path, ()) if r.box and not data.is_nothing(r.label)]


def object_classes(data: DataSet) -> list[str]:
    return sorted({str(row.label) for path in data.frames for row in objects(data, path)})


def unboxed(data: DataSet) -> Omitted:
    """The frames that would pass for empty, though their label says that they are not."""
    if not data.boxes:
        raise InputError("This format is for boxes, and the project has none. Choose another.")
    labels = {**data.frame_labels, **{row.path: row.label for row in data.rows if not row.box}}
    shown = (path for path, label in labels.items() if not data.is_nothing(label))
    return {UNBOXED: sorted(p for p in shown if not (objects(data, p) or data.absent_boxes(p)))}


def incomplete(data: DataSet) -> Omitted:
    return {INCOMPLETE: sorted(filter(data.absent_boxes, data.boxes)), **unboxed(data)}
