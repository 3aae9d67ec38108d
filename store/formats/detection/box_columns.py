"""Boxes in the columns of a table: shares or pixels, by a corner, two corners or the centre."""

from collections.abc import Mapping, Sequence

from fieldmark.store.errors import InputError
from fieldmark.store.formats.data_set import plain
from fieldmark.store.formats.detection import outlines
from fieldmark.store.labels.state import KEPT_ROWS
from fieldmark.store.records import IncomingLabel

SPELLINGS = {
    "x": ("x", "xmin", "x1", "left", "bboxx", "objectboxx"),
    "y": ("y", "ymin", "y1", "top", "bboxy", "objectboxy"),
    "right": ("xmax", "x2", "right"),
    "bottom": ("ymax", "y2", "bottom"),
    "across": ("xcenter", "xcentre", "centerx", "centrex", "cx"),
    "down": ("ycenter", "ycentre", "centery", "centrey", "cy"),
    "width": ("width", "w", "bboxwidth", "bboxw", "objectboxwidth"),
    "height": ("height", "h", "bboxheight", "bboxh", "objectboxheight"),
    "image width": ("imagewidth", "imgwidth"),
    "image height": ("imageheight", "imgheight"),
    "score": outlines.SCORES,
}
CORNERS = ("x", "y", "right", "bottom")
CORNER = ("x", "y", "width", "height")
CENTRE = ("across", "down", "width", "height")
RENAME = "If these columns are not a box, rename them."
OVERSHOOT = 1.05


def with_boxes(rows: list[IncomingLabel]) -> list[IncomingLabel]:
    """The same rows, with the cells that are a box taken out of their columns."""
    headings = dict.fromkeys(name for row in rows for name in row.columns)
    found = {role: [h for h in headings if plain(h) in own] for role, own in SPELLINGS.items()}
    layouts = [roles for roles in (CORNERS, CORNER, CENTRE) if all(map(found.get, roles))]
    if not layouts:
        return rows
    layout = layouts[0]
    rivals = [found[role] for role in (*layout, "score") if len(found[role]) > 1]
    if layout != CENTRE and CENTRE in layouts:
        rivals.append([found["x"][0], found["across"][0]])
    if rivals:
        raise InputError(
            f"{rows[0].origin}: the columns {' and '.join(map(repr, rivals[0]))} could each be "
            "meant for the box. Rename one."
        )
    names = {role: own[0] for role, own in found.items() if own}
    sides = [_sides(row, [names[role] for role in layout], layout) for row in rows]
    given = [(row, own) for row, own in zip(rows, sides, strict=True) if own]
    in_pixels = _are_pixels(given, layout)
    return [
        _boxed(row, own, names, layout, in_pixels) if own else row
        for row, own in zip(rows, sides, strict=True)
    ]


def _sides(row: IncomingLabel, names: list[str], layout: Sequence[str]) -> list[float]:
    """x, y, width and height. None for a row about a whole image."""
    if not row.columns.keys() & names[:2]:
        return []
    if empty := [name for name in names if name not in row.columns]:
        raise InputError(f"{row.origin}: the box has no {empty[0]!r}. {RENAME}")
    x, y, a, b = (outlines.number(row.columns[name], f"{row.origin}, {name}") for name in names)
    if layout == CORNERS:
        return [x, y, a - x, b - y]
    return [x - a / 2, y - b / 2, a, b] if layout == CENTRE else [x, y, a, b]


def _are_pixels(given: list[tuple[IncomingLabel, list[float]]], layout: Sequence[str]) -> bool:
    pixels = next((row for row, own in given if max(own) > outlines.MOST_SHARE), None)
    shares = next((row for row, own in given if max(own) <= 1 and 0 < min(own[2:]) < 1), None)
    if pixels and shares:
        raise InputError(
            f"{shares.origin} has a box in shares of the image, and {pixels.origin} one in pixels. "
            "Use one unit."
        )
    for row, (x, y, width, height) in given if layout == CORNER and not pixels else ():
        if max(x + width, y + height) > OVERSHOOT:
            raise InputError(
                f"{row.origin}: the box ends beyond the image. If x and y are its centre, call "
                "them x_center and y_center."
            )
    return bool(pixels)


def _boxed(
    row: IncomingLabel,
    sides: list[float],
    names: Mapping[str, str],
    layout: Sequence[str],
    in_pixels: bool,
) -> IncomingLabel:
    cells = dict(row.columns)

    def take(*roles: str) -> list[str | None]:
        return [cells.pop(names.get(role, ""), None) for role in roles]

    take(*layout)
    width, height = take("image width", "image height") if in_pixels else (None, None)
    if layout == CORNERS and not width:
        # In TensorFlow's tables these are the image's, and in others the box's again.
        width, height = take("width", "height")
        said = outlines.declared_size(width, height, row.origin)
        if not in_pixels or not said or abs(said[0] - sides[2]) + abs(said[1] - sides[3]) <= 2:
            width = height = None
    size = outlines.declared_size(width, height, row.origin)
    [score] = take("score") if row.source == "predicted" or not row.has_source else [None]
    given = outlines.outline(sides, row.origin, in_pixels=in_pixels, size=size)
    # An export for EcoTaxa makes up the cells of a box's row from those of its image.
    row = row._replace(columns={} if KEPT_ROWS in cells else cells, outline=given)
    return outlines.detected(row, score) if score else row
