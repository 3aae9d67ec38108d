"""YOLO: a text file for each image, with a line for each box, and the classes' names elsewhere."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import yaml

from fieldmark.store.boxes import Box
from fieldmark.store.errors import InputError
from fieldmark.store.formats.copies import Names, place_images, safe_name
from fieldmark.store.formats.data_set import DataSet, read_text
from fieldmark.store.formats.detection import detection_sets, outlines
from fieldmark.store.records import IncomingLabel

SETTINGS_FILE = "data.yaml"
HEADING = "# Labelled with Fieldmark."
NAME_FILES = (SETTINGS_FILE, "*.yaml", "*.yml", "*.names", "classes.txt", "_darknet.labels")
LINE = re.compile(rb"(\xef\xbb\xbf)?\s*[-\d.e]+([ \t]+[-+\d.,eE]+){3}")


class Legend(NamedTuple):
    """What a data set says of its lines."""

    names: Mapping[str, str] = {}
    """By number."""
    has_keypoints: bool = False


def is_export(folder: Path) -> bool:
    file = folder / SETTINGS_FILE
    return file.is_file() and file.read_bytes().startswith(HEADING.encode())


def label_file(copy: str) -> str:
    """Where the boxes of an exported image are."""
    image = PurePosixPath(copy)
    return (image.parent.parent / "labels" / f"{image.stem}.txt").as_posix()


def write_detections(out: Path, data: DataSet) -> None:
    names, stems = Names(), {}
    for path, (first, *_) in data.frames.items():
        stem = names.unused(safe_name(PurePosixPath(path).stem))
        stems[path] = PurePosixPath(data.splits.get(first.item, ""), "images", stem).as_posix()
    numbers = {name: number for number, name in enumerate(detection_sets.object_classes(data))}
    for path, copy in place_images(out, data, stems).items():
        lines = (
            f"{numbers[str(row.label)]} {_centred(row.box)}\n"
            for row in detection_sets.objects(data, path)
            if row.box
        )
        (file := out / label_file(copy)).parent.mkdir(exist_ok=True)
        file.write_text("".join(lines))
    # Ultralytics refuses a data set without val.
    parts = {"train": "images", "val": "images"} if not data.splits else {}
    parts |= {part: f"{part}/images" for part in sorted({*data.splits.values()})}
    settings = parts | {"nc": len(numbers), "names": list(numbers)}
    with (out / SETTINGS_FILE).open("w", encoding="utf-8") as text:
        text.write(HEADING + ("\n" if data.splits else " Not split: val is the training set.\n"))
        yaml.safe_dump(settings, text, allow_unicode=True, sort_keys=False)


def _centred(box: Box) -> str:
    x, y, width, height = box
    return f"{x + width / 2:.7f} {y + height / 2:.7f} {width:.6f} {height:.6f}"


def has_boxes(file: Path) -> bool:
    with file.open("rb") as content:
        return bool(LINE.match(content.read(200)))


def is_legend(file: Path) -> bool:
    return any(map(file.match, NAME_FILES))


def legend_in(folder: Path) -> Legend | None:
    for pattern in NAME_FILES:
        found = {f: read_legend(f) for f in sorted(folder.glob(pattern)) if f.name[0] != "."}
        if named := [(file, legend) for file, legend in found.items() if legend.names]:
            if rival := next((file for file, other in named if other != named[0][1]), None):
                raise InputError(
                    f"{named[0][0].name} and {rival.name} name other classes. Import one of them."
                )
            return named[0][1]
    return None


def read_legend(file: Path) -> Legend:
    if file.suffix.lower() not in (".yaml", ".yml"):
        return Legend(
            {str(n): name for n, name in enumerate(read_text(file).rstrip().splitlines())}
        )
    try:
        # This loader keeps `no` and `007` as they are spelt, and builds nothing but text.
        settings = yaml.load(read_text(file), yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{file.name} is not valid YAML: {' '.join(str(error).split())}") from None
    match settings.get("names", []) if isinstance(settings, dict) else []:
        case list(listed):
            names = {str(number): name for number, name in enumerate(listed)}
        case dict(names):
            pass
        case _:
            names = {"": None}
    if not all(key.isdecimal() and isinstance(name, str) for key, name in names.items()):
        raise InputError(f"{file.name}: names must be a list of classes, or a map from numbers.")
    return Legend(names, bool(names) and "kpt_shape" in settings)


def read_lines(file: Path, frame: IncomingLabel, legend: Legend) -> Iterator[IncomingLabel]:
    """A class, then a centre and a size or the corners of a polygon, then perhaps a score."""
    yield frame
    for place, line in enumerate(read_text(file).splitlines(), start=1):
        origin = f"{frame.origin}, line {place}"
        if not (values := [outlines.number(word, origin) for word in line.split()]):
            continue
        if len(values) < len(Box._fields):
            raise InputError(f"{origin} is not a class, a centre and a size, but {line[:60]!r}.")
        label = _name(values.pop(0), legend, origin) if len(values) > len(Box._fields) else ""
        values = values[:4] if legend.has_keypoints else values
        score = values.pop() if len(values) % 2 else None
        if len(values) == len(Box._fields):
            x, y, width, height = values
            sides = [x - width / 2, y - height / 2, width, height]
        else:
            sides = outlines.around(values)
        row = frame._replace(label=label, origin=origin, outline=outlines.outline(sides, origin))
        yield row if score is None else outlines.detected(row, score)


def _name(number: float, legend: Legend, origin: str) -> str:
    if number < 0 or number % 1 or (legend.names and f"{number:.0f}" not in legend.names):
        raise InputError(f"{origin}: there is no class number {number:g}.")
    return legend.names.get(f"{number:.0f}", f"class {number:.0f}").strip()
