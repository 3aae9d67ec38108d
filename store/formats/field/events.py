"""Independent events: one row for each site, event and species."""

import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple, get_args

from fieldmark.store.errors import InputError
from fieldmark.store.formats import tables
from fieldmark.store.formats.field import timelapse
from fieldmark.store.formats.field.survey import COUNT_HEADINGS, Frame, Survey
from fieldmark.store.records import TRUSTED, Prediction, Source
from fieldmark.store.sites import cell
from fieldmark.store.words import tallied

HEADER = (
    *("site", "event", "species", "scientific_name", "taxon_id", "start", "end", "count"),
    *("source", "frames", "model_frames", "first_frame"),
)
WHOLE_NUMBER = re.compile(r"(\d{1,9})([.,]0*)?")
UNDATED = (
    "Frames without a capture time (import a DateTime column such as 2024-06-01 05:10:00, "
    "or mark them not usable)"
)


class Sighting(NamedTuple):
    """One species in one frame."""

    taken: datetime
    frame: Frame
    rows: list[Prediction]

    @property
    def written_counts(self) -> list[str]:
        """What an imported table says of a frame that is labelled whole."""
        if all(row.box for row in self.rows):
            return []
        several = timelapse.written_counts(self.frame, str(self.rows[0].label))
        return several or [cell(self.frame.cells, COUNT_HEADINGS)]

    @property
    def individuals(self) -> int:
        """The boxes and the frame's own label speak of the same animals, so they do not add up."""
        numbers = map(WHOLE_NUMBER.fullmatch, self.written_counts)
        whole = sum(int(number[1]) if number else 1 for number in numbers)
        return max(whole, sum(bool(row.box) for row in self.rows), 1)


class Event(NamedTuple):
    place: str
    number: int
    """Species that were there at the same time share it."""
    species: str
    sightings: list[Sighting]

    @property
    def individuals(self) -> int:
        return max(sighting.individuals for sighting in self.sightings)

    @property
    def source(self) -> str:
        """The least trusted of its labels' sources."""
        sources = {row.source for sighting in self.sightings for row in sighting.rows}
        return str(max(sources, key=get_args(Source).index))


def find_events(survey: Survey, places: dict[str, str]) -> list[Event]:
    """A species starts a new event when it has not been seen there for longer than the gap."""
    seen = defaultdict[tuple[str, str], list[Sighting]](list)
    for frame in survey.frames:
        if frame.taken and frame.path in places:
            # By the camera's clock, since only some times may come with an offset.
            taken = frame.taken.replace(tzinfo=None)
            for species, rows in survey.sightings(frame).items():
                seen[places[frame.path], species].append(Sighting(taken, frame, rows))
    stays = defaultdict[str, list[tuple[str, list[Sighting]]]](list)
    for (place, species), own in seen.items():
        own.sort(key=lambda sighting: sighting.taken)
        cuts = [at for at in range(1, len(own)) if own[at].taken - own[at - 1].taken > survey.gap]
        stays[place] += [(species, own[at:end]) for at, end in pairwise([0, *cuts, len(own)])]
    return [event for place in sorted(stays) for event in _numbered(place, stays[place])]


def _numbered(place: str, stays: list[tuple[str, list[Sighting]]]) -> Iterator[Event]:
    number, ends = 0, dict[str, datetime]()
    for species, sightings in sorted(stays, key=lambda stay: (stay[1][0].taken, stay[0])):
        if not ends or species in ends or sightings[0].taken > max(ends.values()):
            number, ends = number + 1, {}
        ends[species] = sightings[-1].taken
        yield Event(place, number, species, sightings)


def remarks(survey: Survey) -> list[str]:
    unclear = [
        sighting.frame.path
        for event in find_events(survey, survey.sites.of)
        for sighting in event.sightings
        if not all(map(WHOLE_NUMBER.fullmatch, filter(None, sighting.written_counts)))
    ]
    return survey.remarks() + tallied(
        {"Frames whose count is no number, and is taken as 1": unclear}
    )


def write_csv(out: Path, survey: Survey) -> None:
    if undated := [f.path for f in survey.frames if f.file and not f.taken and survey.sightings(f)]:
        raise InputError(f"Events need times. {tallied({UNDATED: undated})[0]}.")
    records = []
    for event in find_events(survey, survey.sites.of):
        own, seen = survey.classes[event.species], event.sightings
        by_model = sum(any(row.source not in TRUSTED for row in one.rows) for one in seen)
        cells = (
            *(event.place, event.number, own.name, own.scientific_name, own.taxon_id),
            *(seen[0].taken.isoformat(), seen[-1].taken.isoformat(), event.individuals),
            *(event.source, len(seen), by_model, seen[0].frame.path),
        )
        records.append(dict(zip(HEADER, cells, strict=True)))
    tables.write_table(out, HEADER, records)
