"""Drawn animals of the camera-trap sample, seen from the side and facing right."""

from collections.abc import Callable
from functools import cache

from PIL import Image, ImageDraw

from fieldmark.assets.shapes import rounded

ZOOM = 3
BLACK, WHITE = (30, 26, 26), (244, 240, 230)
STRIDES = (9, 2, -7)

Colour = tuple[int, int, int]


class Pen:
    """Draws on a sheet of 120 by 110 units. The ground is at 105."""

    def __init__(self, stride: int) -> None:
        self.sheet = Image.new("RGBA", (120 * ZOOM, 110 * ZOOM))
        self._draw, self._stride = ImageDraw.Draw(self.sheet), stride

    def blob(self, colour: Colour, *corners: float) -> None:
        points = list(zip(corners[::2], corners[1::2], strict=True))
        self._draw.polygon([(x * ZOOM, y * ZOOM) for x, y in rounded(points)], fill=colour)

    def line(self, colour: Colour, width: float, *ends: float) -> None:
        self._draw.line([end * ZOOM for end in ends], colour, round(width * ZOOM), "curve")
        self.dot(colour, ends[-2], ends[-1], width / 2)

    def dot(self, colour: Colour, x: float, y: float, radius: float) -> None:
        self._draw.circle((x * ZOOM, y * ZOOM), radius * ZOOM, fill=colour)

    def legs(self, colour: Colour, width: float, top: float, *hips: float) -> None:
        for hip in hips:
            for step in (self._stride, -self._stride):
                step_by = step * (105 - top) / 36
                knee = (hip + step_by * 0.7 + 1, (top + 105) / 2)
                self.line(colour, width, hip, top, *knee, hip + step_by, 105 - width / 2)


def _fox(pen: Pen) -> None:
    coat = (206, 104, 40)
    pen.legs((62, 40, 30), 3.5, 76, 46, 80)
    pen.blob(coat, 44, 62, 22, 62, 2, 84, 20, 86, 42, 72)
    pen.blob(WHITE, 12, 72, 0, 86, 16, 85)
    pen.blob(coat, 36, 60, 62, 61, 88, 54, 92, 82, 62, 80, 38, 86)
    pen.blob(coat, 78, 66, 88, 46, 102, 48, 120, 60, 100, 66, 88, 82)
    pen.blob(WHITE, 86, 82, 92, 60, 118, 60, 98, 68)
    for x in (88, 95):
        pen.blob((70, 40, 28), x - 2, 54, x + 1, 36, x + 2, 36, x + 7, 54)
    pen.dot(BLACK, 102, 55, 1.3)
    pen.dot(BLACK, 115, 60, 1.8)


def _badger(pen: Pen) -> None:
    pen.legs(BLACK, 7, 88, 30, 72)
    pen.blob((168, 166, 160), 20, 74, 2, 84, 18, 86)
    pen.blob(BLACK, 20, 80, 94, 74, 86, 98, 20, 98)
    pen.blob((132, 130, 128), 12, 92, 14, 60, 56, 56, 92, 70, 88, 86, 56, 92)
    pen.blob(WHITE, 80, 66, 98, 70, 118, 88, 100, 91, 80, 88)
    pen.blob(BLACK, 82, 69, 98, 75, 114, 87, 98, 83, 82, 80)
    pen.dot(WHITE, 86, 69, 2.8)
    pen.dot(BLACK, 113, 87, 2.4)


def _roe_deer(pen: Pen) -> None:
    coat = (164, 112, 70)
    pen.legs((122, 84, 54), 3.4, 60, 33, 70)
    pen.blob(coat, 22, 42, 52, 45, 80, 40, 80, 70, 50, 66, 24, 74)
    pen.blob(WHITE, 22, 46, 31, 44, 29, 62, 22, 62)
    pen.line(coat, 10, 72, 52, 85, 27)
    pen.blob(coat, 78, 18, 92, 18, 106, 31, 82, 34)
    pen.blob(coat, 83, 23, 70, 9, 82, 12)
    pen.line((84, 62, 44), 1.6, 86, 20, 85, 10, 82, 2)
    pen.line((84, 62, 44), 1.6, 85, 12, 91, 5)
    pen.dot(BLACK, 90, 24, 1.3)
    pen.dot(BLACK, 100, 29, 2)


def _hare(pen: Pen) -> None:
    coat, shade = (186, 158, 116), (146, 118, 84)
    pen.dot(WHITE, 25, 86, 7)
    pen.legs(shade, 4, 82, 74)
    pen.blob(coat, 24, 104, 24, 58, 60, 56, 84, 56, 82, 92)
    pen.blob(shade, 30, 102, 32, 72, 58, 74, 58, 102)
    pen.line(shade, 5, 38, 102, 62, 102)
    for x in (62, 74):
        pen.blob(shade, 80, 52, x - 6, 24, x - 2, 6, x + 8, 24)
        pen.blob(BLACK, x - 4, 20, x - 2, 7, x + 3, 18)
    pen.blob(coat, 70, 44, 90, 42, 104, 62, 74, 68)
    pen.dot(BLACK, 87, 53, 2.2)


def _pheasant(pen: Pen) -> None:
    pen.legs((120, 110, 96), 2, 84, 72)
    pen.blob((172, 136, 84), 60, 68, 0, 50, 0, 52, 58, 82)
    pen.blob((160, 72, 36), 46, 68, 76, 60, 96, 58, 94, 90, 62, 92)
    pen.blob((196, 160, 104), 52, 70, 84, 64, 80, 84)
    pen.line((24, 84, 72), 8, 89, 64, 94, 46)
    pen.line(WHITE, 3, 86, 59, 94, 61)
    pen.line((226, 206, 140), 2.4, 97, 46, 103, 48)
    pen.dot((214, 40, 36), 95, 46, 2.8)


# Name: scientific name, drawing, and the width of its sheet in pixels when it is near.
SPECIES: dict[str, tuple[str, Callable[[Pen], None], int]] = {
    "fox": ("Vulpes vulpes", _fox, 140),
    "roe deer": ("Capreolus capreolus", _roe_deer, 170),
    "badger": ("Meles meles", _badger, 120),
    "hare": ("Lepus europaeus", _hare, 90),
    "pheasant": ("Phasianus colchicus", _pheasant, 110),
}


@cache
def _drawing(species: str, stride: int) -> Image.Image:
    pen = Pen(stride)
    SPECIES[species][1](pen)
    return pen.sheet.crop(pen.sheet.getbbox())


def draw_animal(species: str, step: int, nearness: float) -> Image.Image:
    """The animal at this step of its walk, cut out closely. `nearness` is 1 at the front."""
    drawing = _drawing(species, STRIDES[step % len(STRIDES)])
    scale = nearness * SPECIES[species][2] / (120 * ZOOM)
    return drawing.resize((round(drawing.width * scale), round(drawing.height * scale)))
