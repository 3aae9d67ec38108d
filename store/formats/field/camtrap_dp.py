"""Camera Trap Data Package 1.0.2. The images stay where they are."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

from fieldmark.store.boxes import Box, item_name
from fieldmark.store.errors import IncompleteError
from fieldmark.store.formats import tables
from fieldmark.store.formats.data_set import Record, plain, write_json
from fieldmark.store.formats.field import events
from fieldmark.store.formats.field.camtrap_places import (
    END,
    NO_FIT,
    START,
    Missing,
    Placed,
    place_frames,
)
from fieldmark.store.formats.field.survey import Survey
from fieldmark.store.images.folder import EXPORT_MANIFEST
from fieldmark.store.labels.classes import Class
from fieldmark.store.records import TRUSTED, Prediction
from fieldmark.store.sites import cell
from fieldmark.store.words import EXAMPLES_SHOWN, tallied

STANDARD = "https://raw.githubusercontent.com/tdwg/camtrap-dp/1.0.2"
PACKAGE = "datapackage.json"
# Readers want every column of the standard, in its order.
COLUMNS = {
    "deployments": """deploymentID locationID locationName latitude longitude coordinateUncertainty
        deploymentStart deploymentEnd setupBy cameraID cameraModel cameraDelay cameraHeight
        cameraDepth cameraTilt cameraHeading detectionDistance timestampIssues baitUse featureType
        habitat deploymentGroups deploymentTags deploymentComments""",
    "media": """mediaID deploymentID captureMethod timestamp filePath filePublic fileName
        fileMediatype exifData favorite mediaComments""",
    "observations": """observationID deploymentID mediaID eventID eventStart eventEnd
        observationLevel observationType cameraSetupType scientificName count lifeStage sex behavior
        individualID individualPositionRadius individualPositionAngle individualSpeed bboxX bboxY
        bboxWidth bboxHeight classificationMethod classifiedBy classificationTimestamp
        classificationProbability observationTags observationComments""",
}
FILES = (PACKAGE, *(f"{name}.csv" for name in COLUMNS))
COPIED = ("setupBy", "cameraID", "cameraModel", "habitat", "deploymentGroups", "deploymentTags")
# What only the ecologist knows, by the heading of its column in the deployments table.
CHOICES = {
    "sampling design": (
        *("simpleRandom", "systematicRandom", "clusteredRandom"),
        *("experimental", "targeted", "opportunistic"),
    ),
    "capture method": ("activityDetection", "timeLapse"),
}
TYPES = {
    "human": "human|humans|person|people|homo sapiens",
    "vehicle": "vehicles?|car|truck|tractor|bicycle|bike|motorbike|motorcycle|quad|atv",
    "unknown": "unknown|unidentified|unidentifiable",
}
MEDIA_TYPES = {"jpg": "jpeg", "jpe": "jpeg", "jfif": "jpeg", "tif": "tiff"}
NO_NAME = "Classes without a scientific name (give it on the Data screen, or in a class list)"
NO_TABLE = (
    "No deployments table, as deployments.csv in the image folder or by --deployments. Its "
    "columns are site, latitude, longitude and time zone."
)


def write_package(out: Path, survey: Survey) -> None:
    placed = _complete(survey)
    found = events.find_events(survey, {path: own.id for own in placed for path in own.frames})
    records = {
        "deployments": map(_deployment, placed),
        "media": (record for own in placed for record in _media(own)),
        "observations": _observations(survey, placed, found),
    }
    for name, columns in COLUMNS.items():
        empty = dict.fromkeys(columns.split(), "")
        tables.write_table(out / f"{name}.csv", list(empty), (empty | r for r in records[name]))
    write_json(out / PACKAGE, _package(survey, placed, found))
    written = ({"path": "", "label": "", "copy": name} for name in FILES)
    tables.write_table(out / EXPORT_MANIFEST, ("path", "label", "copy"), written)


def remarks(survey: Survey) -> list[str]:
    rows = [row for row in survey.deployments if row.site in survey.sites.of.values()]
    undated = [row.site for row in rows if not (cell(row.cells, START) and cell(row.cells, END))]
    told = "Deployments without a start or an end, which run from their first frame to their last"
    return events.remarks(survey) + tallied({told: undated})


def _complete(survey: Survey) -> list[Placed]:
    """The deployments, or one error with all that the standard needs and the project lacks."""
    missing: Missing = defaultdict(list)
    placed = place_frames(survey, missing)
    for frame in survey.frames:
        if frame.is_usable and not frame.taken:
            missing[events.UNDATED].append(frame.path)
        for own in map(survey.classes.__getitem__, survey.sightings(frame)):
            if _type(own) == "animal" and not own.scientific_name and plain(own.name) != "animal":
                missing[NO_NAME].append(own.name)
    lines = [NO_TABLE] * (not survey.table)
    for kind, names in missing.items():
        # Each site and class is a thing to do. Frames are put right many at a time.
        shown = EXAMPLES_SHOWN if kind in (events.UNDATED, NO_FIT) else len(names)
        lines += [f"{line}." for line in tallied({kind: sorted({*names})}, shown)]
    rows = [row.cells for row in survey.deployments]
    for heading, words in CHOICES.items():
        if not (given := _chosen(rows, heading)) or (len(given) > 1 and "design" in heading):
            lines.append(f"No usable '{heading}' in the deployments table: {', '.join(words)}.")
    if not _contributors(survey):
        lines.append("No 'contact' in the deployments table: a person's or institute's name.")
    if lines or not placed:
        raise IncompleteError(
            "\n".join(["Camtrap DP needs more than there is:", *(lines or ["No usable frame."])])
        )
    return placed


def _chosen(rows: Iterable[Mapping[str, str]], heading: str) -> list[str]:
    given = {plain(cell(cells, (plain(heading),))) for cells in rows} - {""}
    known = [word for word in CHOICES[heading] if plain(word) in given]
    return known if len(known) == len(given) else []


def _contributors(survey: Survey) -> list[Record]:
    rows = (row for frame in survey.frames for row in frame.rows)
    roles = {row.annotator: "contributor" for row in rows if row.source == "expert"}
    roles |= {cell(row.cells, ("contact",)): "contact" for row in survey.deployments}
    return [{"title": name, "role": role} for name, role in roles.items() if name]


def _type(own: Class) -> str:
    names = own.scientific_name or own.name
    return next(
        (kind for kind, words in TYPES.items() if re.fullmatch(words, names, re.I)), "animal"
    )


def _stamp(time: datetime) -> str:
    return time.isoformat(timespec="seconds")


def _deployment(own: Placed) -> Record:
    start, end = map(_stamp, own.period)
    comment = cell(own.row.cells, ("deploymentcomments", "comments", "notes"))
    note = "" if own.start and own.end else "Its period is taken from its first and last frame."
    return {name: cell(own.row.cells, (name.lower(),)) for name in COPIED} | {
        "deploymentID": own.id,
        "locationID": cell(own.row.cells, ("locationid",)) or own.row.site,
        "locationName": own.row.site,
        "latitude": own.latitude,
        "longitude": own.longitude,
        "deploymentStart": start,
        "deploymentEnd": end,
        "deploymentComments": f"{comment} {note}".strip(),
    }


def _media(own: Placed) -> Iterator[Record]:
    method = "".join(_chosen([own.row.cells], "capture method"))
    for path, taken in own.frames.items():
        suffix = path.rpartition(".")[2].lower()
        # The standard forbids two dots in a row and some first letters, so those are escaped.
        escaped = re.sub(r"^[~=+@-]|\.(?=\.)|\n", lambda mark: f"%{ord(mark[0]):02X}", path)
        yield {
            "mediaID": path,
            "deploymentID": own.id,
            "captureMethod": method,
            "timestamp": _stamp(taken),
            "filePath": escaped,
            "filePublic": "false",
            "fileName": path.rpartition("/")[2],
            "fileMediatype": f"image/{MEDIA_TYPES.get(suffix, suffix)}",
        }


def _observations(
    survey: Survey, placed: list[Placed], found: list[events.Event]
) -> Iterator[Record]:
    """One for each event, which analyses count, and one for each box or whole frame."""
    times = {path: (own.id, _stamp(taken)) for own in placed for path, taken in own.frames.items()}

    def in_frame(path: str, box: Box | None, kind: str) -> Record:
        deployment, taken = times[path]
        sides = zip(("X", "Y", "Width", "Height"), box or (), strict=False)
        return {f"bbox{name}": f"{side:.6f}" for name, side in sides} | {
            "observationID": item_name(path, box),
            "deploymentID": deployment,
            "mediaID": path,
            "eventStart": taken,
            "eventEnd": taken,
            "observationLevel": "media",
            "observationType": kind,
        }

    spans = defaultdict[tuple[str, int], list[events.Sighting]](list)
    for event in found:
        spans[event[:2]] += event.sightings[0], event.sightings[-1]
    for event in found:
        own, name = survey.classes[event.species], f"{event.place}:{event.number}"
        start, *_, end = sorted(spans[event[:2]], key=lambda sighting: sighting.taken)
        shared = {"eventID": name, "scientificName": own.scientific_name}
        shared["observationTags"] = f"class:{own.name}"
        yield shared | {
            "observationID": f"{name}:{own.id}",
            "deploymentID": event.place,
            "eventStart": times[start.frame.path][1],
            "eventEnd": times[end.frame.path][1],
            "observationLevel": "event",
            "observationType": _type(own),
            "count": event.individuals,
            "classificationMethod": "human" if event.source in TRUSTED else "machine",
        }
        for seen in event.sightings:
            for row in [row for row in seen.rows if row.box] or seen.rows:
                count = {"count": 1 if row.box else seen.individuals}
                yield in_frame(row.path, row.box, _type(own)) | shared | count | _classified(row)
    for frame in (frame for frame in survey.frames if frame.path in times):
        if frame.unlabelled or not frame.rows:
            yield from (in_frame(frame.path, b, "unclassified") for b in frame.unlabelled or [None])
        elif not survey.sightings(frame):
            weakest = max(frame.rows, key=lambda row: row.source not in TRUSTED)
            yield in_frame(frame.path, None, "blank") | _classified(weakest)


def _classified(row: Prediction) -> Record:
    when = row.labelled_at and _stamp(datetime.fromisoformat(row.labelled_at))
    if row.source == "imported":
        return {"classificationMethod": "human"}
    is_human = row.source == "expert"
    return {
        "classificationMethod": "human" if is_human else "machine",
        "classifiedBy": row.annotator if is_human else "Fieldmark",
        "classificationTimestamp": when,
        "classificationProbability": ""
        if is_human
        else row.confidence and round(row.confidence, 4),
    }


def _package(survey: Survey, placed: list[Placed], found: list[events.Event]) -> Record:
    rows = [row.cells for row in survey.deployments]
    title = next(filter(None, (cell(cells, ("project", "projecttitle")) for cells in rows)), None)
    classes = [survey.classes[name] for name in sorted({event.species for event in found})]
    taxa = {own.scientific_name: own.taxon_id for own in classes if own.scientific_name}
    times = [time for own in placed for time in own.period]
    return {
        "resources": [
            {
                "name": name,
                "path": f"{name}.csv",
                "profile": "tabular-data-resource",
                "format": "csv",
                "mediatype": "text/csv",
                "encoding": "utf-8",
                "schema": f"{STANDARD}/{name}-table-schema.json",
            }
            for name in COLUMNS
        ],
        "profile": f"{STANDARD}/camtrap-dp-profile.json",
        "created": _stamp(datetime.now(UTC)),
        "contributors": _contributors(survey),
        "sources": [{"title": "Fieldmark", "version": version("fieldmark")}],
        "project": {
            "title": title or survey.store.folder.name,
            "samplingDesign": _chosen(rows, "sampling design")[0],
            "captureMethod": _chosen(rows, "capture method"),
            "individualAnimals": False,
            "observationLevel": ["media", "event"],
        },
        "spatial": {
            "type": "MultiPoint",
            "coordinates": list(dict.fromkeys((own.longitude, own.latitude) for own in placed)),
        },
        "temporal": {"start": f"{min(times):%Y-%m-%d}", "end": f"{max(times):%Y-%m-%d}"},
        "taxonomic": [
            {"scientificName": name} | ({"taxonID": own} if own else {})
            for name, own in taxa.items()
        ],
    }
