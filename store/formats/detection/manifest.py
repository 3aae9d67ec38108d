"""Reading the list at the top of an export, which says what image or box each copy is."""

from pathlib import Path

from fieldmark.store.formats import tables
from fieldmark.store.formats.data_set import incoming
from fieldmark.store.formats.detection import box_columns
from fieldmark.store.images.folder import EXPORT_MANIFEST
from fieldmark.store.records import IncomingLabel


def read_manifest(source: Path) -> list[tuple[str, IncomingLabel]]:
    """Each row of an export, after the path of its copy."""
    if not (source / EXPORT_MANIFEST).exists():
        return []
    records = list(tables.read_table(source / EXPORT_MANIFEST))
    rows = box_columns.with_boxes([incoming(record, origin) for origin, record in records])
    return [(record.get("copy", ""), row) for (_, record), row in zip(records, rows, strict=True)]
