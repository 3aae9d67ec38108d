"""The formats that describe a survey, with its sites, times and unlabelled frames."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from fieldmark.store.formats.field import camtrap_dp, ecotaxa, events, timelapse
from fieldmark.store.formats.field.survey import Survey


class FieldFormat(NamedTuple):
    title: str
    download: str
    """What the Data screen calls the file. A folder has no suffix."""
    write: Callable[[Path, Survey], None]
    remarks: Callable[[Survey], list[str]] = lambda survey: []
    has_events: bool = False


FIELD_FORMATS = {
    "events": FieldFormat(
        "Events by site and species (CSV)", "events.csv", events.write_csv, events.remarks, True
    ),
    "camtrap-dp": FieldFormat(
        "Camtrap DP", "camtrap-dp", camtrap_dp.write_package, camtrap_dp.remarks, True
    ),
    "timelapse": FieldFormat(
        "Timelapse CSV", "timelapse.csv", timelapse.write_csv, timelapse.remarks
    ),
    "ecotaxa": FieldFormat("EcoTaxa TSV", "ecotaxa_labels.tsv", ecotaxa.write_tsv),
}
