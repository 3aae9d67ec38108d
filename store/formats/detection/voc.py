"""Pascal VOC: an XML file for each image."""

from pathlib import Path
from xml.etree import ElementTree

from fieldmark.store.errors import InputError
from fieldmark.store.formats.detection import outlines
from fieldmark.store.formats.limits import check_size
from fieldmark.store.records import IncomingLabel

CORNERS = ("xmin", "ymin", "xmax", "ymax")


def is_annotation(file: Path) -> bool:
    with file.open("rb") as content:
        start = content.read(1000)
    return b"<annotation>" in start or b"<annotation " in start


def read_annotation(file: Path, frame: IncomingLabel) -> list[IncomingLabel]:
    """`filename` is often stale, so it counts only if no image is called like the file."""
    check_size(file)
    try:
        root = ElementTree.parse(file).getroot()
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise InputError(f"{frame.origin} is not valid XML: {error}.") from None
    if root.tag != "annotation":
        raise InputError(f"{frame.origin} is not Pascal VOC, which starts with <annotation>.")
    if named := root.findtext("filename", "").strip():
        frame = frame._replace(other_paths=(*frame.other_paths, named))
    width, height = (root.findtext(f"size/{side}", "").strip() for side in ("width", "height"))
    size, rows = outlines.declared_size(width, height, frame.origin), [frame]
    for number, found in enumerate(root.findall("object"), start=1):
        origin = f"{frame.origin}, object {number}"
        corners = [
            outlines.number(found.findtext(f"bndbox/{name}", ""), f"{origin}, {name}")
            for name in CORNERS
        ]
        (x, across), (y, down) = _span(*corners[::2]), _span(*corners[1::2])
        given = outlines.outline((x, y, across, down), origin, in_pixels=True, size=size)
        row = frame._replace(label=found.findtext("name", "").strip(), origin=origin, outline=given)
        score = next(filter(None, map(found.findtext, outlines.SCORES)), None)
        rows.append(outlines.detected(row, score) if score else row)
    return rows


def _span(first: float, last: float) -> tuple[float, float]:
    """Its start and length. Pixels count from 1, and a box that was dragged backwards is mended."""
    first, last = (last, first) if last < first - 1 else (first, last)
    return first - 1, last - first + 1
