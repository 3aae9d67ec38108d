"""The field formats as formats of a data set, with the options that they take."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from fieldmark.store.directory import Store
from fieldmark.store.errors import InputError
from fieldmark.store.formats.data_set import DataSet
from fieldmark.store.formats.exporting import Format
from fieldmark.store.formats.field.field_formats import FIELD_FORMATS, FieldFormat
from fieldmark.store.formats.field.survey import USUAL_GAP_MINUTES, Survey, survey_of

LONGEST_GAP_MINUTES = 366 * 24 * 60
FOR_TRAINING = ("split", "soft_labels", "embeddings", "link")


def formats(store: Store, chosen: str | None, options: Mapping[str, Any]) -> dict[str, Format]:
    """Refuses options that the chosen format would ignore."""
    own, gap = FIELD_FORMATS.get(chosen or ""), options["event_gap"]
    table = options["deployments"] and Path(options["deployments"]).expanduser()
    if own and (unused := [name for name in FOR_TRAINING if options[name]]):
        raise InputError(f"The format {chosen} has no {unused[0].replace('_', ' ')}.")
    if (gap is not None or table) and not (own and own.has_events):
        raise InputError("An event gap and deployments are for the formats events and camtrap-dp.")
    if gap is not None and not 0 <= gap <= LONGEST_GAP_MINUTES:
        raise InputError(f"The gap between events is from 0 minutes to a year, not {gap}.")
    made = list[Survey]()

    def survey(data: DataSet) -> Survey:
        if not made:
            made.append(survey_of(store, data.rows, gap, table))
        return made[0]

    def as_format(own: FieldFormat) -> Format:
        return Format(
            own.title,
            Path(own.download).suffix,
            lambda out, data: own.write(out, survey(data)),
            remarks=lambda data: own.remarks(survey(data)),
        )

    return {name: as_format(own) for name, own in FIELD_FORMATS.items()}


def choices(chosen: str | None, gap: float | None) -> list[str]:
    """For the card, since a paper's methods must state them."""
    if not (chosen in FIELD_FORMATS and FIELD_FORMATS[chosen].has_events):
        return []
    minutes = USUAL_GAP_MINUTES if gap is None else gap
    return [f"A species starts a new event after more than {minutes:g} minutes without it."]
