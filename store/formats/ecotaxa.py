"""EcoTaxa's TSV."""

from collections.abc import Iterator, Mapping

from fieldmark.store.formats import sheets
from fieldmark.store.formats.data_set import incoming, plain
from fieldmark.store.formats.headers import Role
from fieldmark.store.records import IncomingLabel

STATUS = "object_annotation_status"
TYPES = ("[t]", "[f]")


def is_its_table(headings: Mapping[str, str]) -> bool:
    return any(heading.startswith("objectannotation") for heading in headings)


def read_labels(
    sheet: sheets.Sheet, roles: Mapping[str, Role], headings: Mapping[str, str]
) -> Iterator[IncomingLabel]:
    """Only what a person has validated is a label."""
    status = headings.get(plain(STATUS))
    # An export without images names only the objects, after which their files are called.
    path = roles["path"]._replace(usual=[*roles["path"].usual, ("objectid",)])
    for origin, record in sheets.records(sheet, {**roles, "path": path}):
        if (row := incoming(record, origin)).path.strip().lower() in TYPES:
            continue
        match row.columns.get(status, "").lower() if status else "validated":
            case "validated" | "v":
                yield row
            case "predicted" | "p":
                yield row._replace(source="predicted")
            case _:
                yield row._replace(label="")
