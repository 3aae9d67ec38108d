"""A box in an image, and the name under which it is an item."""

import math
import re
from typing import NamedTuple

from fieldmark.store.errors import InputError

# Finer than a pixel of the largest image that can be read.
STEPS = 10**6
# An image's path ends in its suffix, so it is never taken for a box's name.
BOX_NAME = re.compile(r"(.+)@(\d{1,7}),(\d{1,7}),(\d{1,7}),(\d{1,7})", re.ASCII | re.DOTALL)
# By EXIF orientation: which way the upright image runs against the stored one.
MIRRORED_ACROSS, MIRRORED_DOWN, ON_ITS_SIDE = (2, 3, 6, 7), (3, 4, 7, 8), (5, 6, 7, 8)


class Box(NamedTuple):
    """In shares of the upright image, from its top left."""

    x: float
    y: float
    width: float
    height: float

    @classmethod
    def within_image(cls, x: float, y: float, width: float, height: float) -> "Box":
        """Cut to the image, and rounded as boxes are stored."""
        edges = x, y, x + width, y + height
        if not all(map(math.isfinite, edges)):
            raise InputError(f"The box {x}, {y}, {width}, {height} is not four numbers.")
        left, top, right, bottom = (round(STEPS * min(max(edge, 0), 1)) for edge in edges)
        if right <= left or bottom <= top:
            raise InputError(
                f"The box {x:g}, {y:g}, {width:g}, {height:g} holds no part of the image."
            )
        return cls(left / STEPS, top / STEPS, (right - left) / STEPS, (bottom - top) / STEPS)

    def pixels(self, width: int, height: int) -> tuple[int, int, int, int]:
        """Left, top, right and bottom, around at least one pixel."""
        left, top = min(round(self.x * width), width - 1), min(round(self.y * height), height - 1)
        right, bottom = round((self.x + self.width) * width), round((self.y + self.height) * height)
        return left, top, max(right, left + 1), max(bottom, top + 1)

    def as_stored(self, orientation: int) -> "Box":
        """The same place among the pixels as the file holds them."""
        return self._mirrored(orientation)._turned(orientation)

    def as_upright(self, orientation: int) -> "Box":
        return self._turned(orientation)._mirrored(orientation)

    def _mirrored(self, orientation: int) -> "Box":
        return self._replace(
            x=1 - self.x - self.width if orientation in MIRRORED_ACROSS else self.x,
            y=1 - self.y - self.height if orientation in MIRRORED_DOWN else self.y,
        )

    def _turned(self, orientation: int) -> "Box":
        x, y, width, height = self
        return Box(y, x, height, width) if orientation in ON_ITS_SIDE else self


def box_tag(box: Box | None) -> str:
    """What a box adds to its image's path to make its name, and to its hash to make its id."""
    return "@" + ",".join(str(round(share * STEPS)) for share in box) if box else ""


def tagged_box(tag: str) -> Box | None:
    return Box(*(int(steps) / STEPS for steps in tag[1:].split(","))) if tag else None


def item_name(path: str, box: Box | None) -> str:
    return path + box_tag(box)


def parse_item(name: str) -> tuple[str, Box | None]:
    """The path and the box of an item's name, or the hash and the box of its content's id."""
    if "@" in name and (parts := BOX_NAME.fullmatch(name)):
        x, y, width, height = map(int, parts.groups()[1:])
        if x < x + width <= STEPS and y < y + height <= STEPS:
            return parts[1], tagged_box(name[parts.end(1) :])
    return name, None


def spoken(name: str) -> str:
    path, box = parse_item(name)
    return f"a box in {path}" if box else path
