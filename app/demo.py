"""Putting the drawn samples on disk, where each is a folder like any other."""

import json
from collections import Counter
from pathlib import Path
from typing import Any

from PIL import ExifTags, Image

from fieldmark.app.project import Project
from fieldmark.assets import trail
from fieldmark.assets.animals import SPECIES
from fieldmark.assets.moths import specimens
from fieldmark.store.drafts import check_free, draft_of

SPECIMENS = 360
BURSTS = 66
DETECTIONS, CLASSES = "drawn-detections.json", "classes.csv"
SIGNATURE = "drawn sample"
DEPLOYMENTS = """\
site,latitude,longitude,time zone,sampling design,capture method
oak-wood,50.701,4.402,Europe/Brussels,targeted,activityDetection
meadow,50.706,4.415,Europe/Brussels,targeted,activityDetection
pond,50.712,4.397,Europe/Brussels,targeted,activityDetection
"""


def write_sample(folder: Path, count: int = SPECIMENS) -> dict[str, str]:
    """Draw the moths into a new folder. Returns the species of each file."""
    species_of = {}
    check_free(folder, overwrite=False)
    with draft_of(folder) as draft:
        draft.mkdir()
        for number, (species, image) in enumerate(specimens(count), start=1):
            name = f"drawn-moth-{number:03}.jpg"
            image.save(draft / name, quality=92)
            species_of[name] = species.name
    return species_of


def write_camera_sample(folder: Path, bursts: int = BURSTS) -> dict[str, list[trail.Animal]]:
    """Draw a camera-trap survey into a new folder. Returns the animals in each frame."""
    animals_in, counts = {}, Counter[str]()
    check_free(folder, overwrite=False)
    with draft_of(folder) as draft:
        for frame in trail.frames(bursts):
            counts[frame.site] += 1
            name = f"{frame.site}/IMG_{counts[frame.site]:04}.JPG"
            (draft / frame.site).mkdir(parents=True, exist_ok=True)
            frame.picture.save(draft / name, quality=88, exif=_exif(frame))
            animals_in[name] = frame.animals
        classes = [f"{name},{scientific}\n" for name, (scientific, *_) in SPECIES.items()]
        (draft / CLASSES).write_text("".join(["name,scientific name\n", *classes]), "utf-8")
        (draft / DETECTIONS).write_text(json.dumps(_detections(animals_in), indent=1), "utf-8")
        (draft / "deployments.csv").write_text(DEPLOYMENTS, "utf-8")
    return animals_in


def load_camera_sample(folder: Path) -> None:
    """Give a new project in that folder the sample's boxes and classes."""
    with Project.open(folder) as project:
        if not project.store.log.revision():
            # Under another name than the newcomer's, whose undo must not take them back.
            project.import_labels(folder / DETECTIONS, annotator=SIGNATURE)
            project.editor(SIGNATURE).load_classes(folder / CLASSES)


def _exif(frame: trail.Frame) -> Image.Exif:
    exif = Image.Exif()
    exif[ExifTags.Base.Make], exif[ExifTags.Base.Model] = "Fieldmark", "Drawn camera"
    details = exif.get_ifd(ExifTags.IFD.Exif)
    details[ExifTags.Base.DateTimeOriginal] = f"{frame.taken:%Y:%m:%d %H:%M:%S}"
    details[ExifTags.Base.BodySerialNumber] = frame.site
    return exif


def _detections(animals_in: dict[str, list[trail.Animal]]) -> dict[str, Any]:
    """The true boxes in MegaDetector's format, with the faults that a detector has."""
    found = {path: [(0.9, one.box) for one in animals] for path, animals in animals_in.items()}
    empty = [path for path, animals in animals_in.items() if not animals]
    for path, score in zip(empty, (0.62, 0.04, 0.48), strict=False):
        found[path].append((score, trail.STONE))
    for path in [path for path, animals in animals_in.items() if len(animals) > 1][:1]:
        found[path].pop()
    images = [
        {"file": path, "detections": [{"category": "1", "conf": c, "bbox": b} for c, b in boxes]}
        for path, boxes in found.items()
    ]
    return {
        "info": {"format_version": "1.4", "detector": "none: drawn with the sample"},
        "detection_categories": {"1": "animal", "2": "person", "3": "vehicle"},
        "images": images,
    }
