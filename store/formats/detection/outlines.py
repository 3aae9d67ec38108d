"""A box as a file gives it, and where that is in the upright image."""

import math
import re
from collections.abc import Sequence
from typing import Any

from fieldmark.store.boxes import ON_ITS_SIDE, STEPS, Box
from fieldmark.store.errors import InputError
from fieldmark.store.formats.data_set import Record
from fieldmark.store.records import IncomingLabel, Outline

SCORES = ("score", "conf", "confidence")
# Detectors overshoot the edge a little. Beyond this, the numbers are not shares.
MOST_SHARE = 1.5
THOUSANDS = re.compile(r"[1-9]\d{0,2},\d{3}")

Size = tuple[float, float]


def number(value: Any, origin: str) -> float:
    if isinstance(value, str) and "," in value:
        if THOUSANDS.fullmatch(value.strip()):
            raise InputError(f"{origin}: the comma in {value!r} is ambiguous. Use a decimal point.")
        value = value.replace(",", ".")
    try:
        if not isinstance(value, bool) and math.isfinite(found := float(value)):
            return found
    except (TypeError, ValueError, OverflowError):
        pass
    raise InputError(f"{origin}: {str(value)[:40]!r} is not a number.")


def outline(
    sides: Any, origin: str, *, in_pixels: bool = False, size: Size | None = None
) -> Outline:
    """From x, y, width and height."""
    if not isinstance(sides, list | tuple) or len(sides) != len(Box._fields):
        raise InputError(f"{origin}: a box is x, y, width and height, not {str(sides)[:60]}.")
    x, y, width, height = (number(side, origin) for side in sides)
    if width < 0 or height < 0:
        raise InputError(f"{origin}: the box's size of {width:g} by {height:g} is negative.")
    if not in_pixels and (most := max(x, y, width, height)) > MOST_SHARE:
        raise InputError(f"{origin}: a box must be in shares of the image, but has {most:g}.")
    return Outline(x, y, width, height, in_pixels, size)


def around(points: Sequence[float]) -> list[float]:
    """x, y, width and height, from the x and y of each corner in turn."""
    xs, ys = points[::2], points[1::2]
    return [min(xs), min(ys), max(xs) - min(xs), max(ys) - min(ys)]


def declared_size(width: Any, height: Any, origin: str) -> Size | None:
    """Tools write 0 where they did not know."""
    size = number(width or 0, origin), number(height or 0, origin)
    return size if min(size) > 0 else None


def detection(score: Any, category: str, origin: str) -> Record:
    """What is kept with a detector's box."""
    if not 0 <= (chance := number(score, f"{origin}, the score")) <= 1:
        raise InputError(f"{origin}: a detector's score is from 0 to 1, not {chance:g}.")
    return {"score": chance} | ({"category": category} if category else {})


def detected(row: IncomingLabel, score: Any) -> IncomingLabel:
    """A box with a score is a detector's, so its class is no label."""
    said = detection(score, row.label, row.origin)
    return row._replace(label="", source="predicted", detection=said)


def upright_box(given: Outline, size: tuple[int, int], orientation: int) -> Box:
    """`size` is the upright image's. A box of no size becomes the pixel that it lies in."""
    is_stored = orientation in given.stored_for
    if given.size and not _same_shape(given.size, size):
        is_stored = True
        if orientation not in ON_ITS_SIDE or not _same_shape(given.size, size[::-1]):
            raise InputError(
                f"the box is for a picture of {given.size[0]:g} x {given.size[1]:g} pixels, but "
                f"the image has {size[0]} x {size[1]}. Was it turned or cropped since?"
            )
    across, down = size[::-1] if is_stored and orientation in ON_ITS_SIDE else size
    wide, high = (given.size or (across, down)) if given.in_pixels else (1, 1)
    x, width = _with_length(given.x / wide, given.width / wide, across)
    y, height = _with_length(given.y / high, given.height / high, down)
    box = Box(x, y, width, height)
    try:
        return Box.within_image(*(box.as_upright(orientation) if is_stored else box))
    except InputError:
        sides = ", ".join(f"{side:g}" for side in given[:4])
        raise InputError(
            f"the box {sides} lies outside the image of {size[0]} x {size[1]} pixels."
        ) from None


def _with_length(start: float, length: float, pixels: int) -> tuple[float, float]:
    is_point = length * STEPS < 2 and 0 <= start <= 1
    pixel = min(int(round(start * pixels, 6)), pixels - 1) if is_point else None
    return (start, length) if pixel is None else (pixel / pixels, 1 / pixels)


def _same_shape(one: Sequence[float], other: Sequence[float]) -> bool:
    """Boxes are often drawn on a smaller copy, whose sides were rounded."""
    return abs(one[0] * other[1] - one[1] * other[0]) <= max(*one, *other) * 2
