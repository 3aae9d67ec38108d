"""The sample: drawn moths of twelve invented species that differ in small wing marks."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageDraw, ImageEnhance, ImageFilter, ImageOps

from fieldmark.assets.shapes import Point, rounded

CANVAS = 640
SIDE = 320
INK = (38, 28, 24)
CREAM = (248, 240, 214)
FOREWING = [(8, -52), (110, -128), (232, -150), (246, -92), (206, 2), (104, 14), (8, -6)]
HINDWING = [(8, -14), (96, -6), (178, 20), (182, 92), (122, 146), (52, 120), (8, 46)]
GROUNDS = [(92, 112, 74), (120, 98, 76), (208, 206, 196), (84, 92, 104), (168, 160, 120)]


@dataclass(frozen=True)
class Species:
    forewing: str
    hindwing: str

    @property
    def name(self) -> str:
        return f"{self.forewing} {self.hindwing}"


SPECIES = [
    Species(*marks)
    for marks in itertools.product(
        ("Eyed", "Barred", "Speckled", "Chevron"), ("Plainwing", "Redspot", "Darkhem")
    )
]


def specimens(count: int, seed: int = 0) -> Iterator[tuple[Species, Image.Image]]:
    """Moths of all species in about equal numbers, in random order."""
    random = np.random.default_rng(seed)
    for number in random.permutation(count):
        species = SPECIES[number % len(SPECIES)]
        yield species, draw_specimen(species, random)


def draw_specimen(species: Species, random: np.random.Generator) -> Image.Image:
    moth = _moth(species, random)
    moth = ImageOps.scale(moth, random.uniform(0.92, 1.12) * SIDE / CANVAS)
    moth = moth.rotate(random.normal(0, 14), Image.Resampling.BICUBIC)
    x, y = (SIDE - moth.width) // 2 + random.integers(-14, 15, 2)
    picture = _ground(random)
    shadow = moth.getchannel("A").point(lambda alpha: alpha * 0.4)
    picture.paste(INK, (x + 4, y + 6), shadow.filter(ImageFilter.GaussianBlur(4)))
    picture.paste(moth, (x, y), moth)
    return ImageEnhance.Brightness(picture).enhance(random.uniform(0.8, 1.15))


def _ground(random: np.random.Generator) -> Image.Image:
    colour = np.array(GROUNDS[random.integers(len(GROUNDS))])
    columns, rows = random.integers(4, 24, 2)
    blotches = colour + random.normal(0, 10, (rows, columns, 1))
    coarse = Image.fromarray(blotches.clip(0, 255).astype(np.uint8))
    return coarse.resize((SIDE, SIDE), Image.Resampling.BICUBIC)


def _moth(species: Species, random: np.random.Generator) -> Image.Image:
    tone = np.array((190, 160, 116)) + random.normal(0, 8) + random.normal(0, 4, 3)
    hindwing, draw = _wing(HINDWING, tone * 1.1)
    if species.hindwing == "Redspot":
        draw.circle(_at((118, 76)), random.uniform(21, 27), fill=(196, 44, 36))
    elif species.hindwing == "Darkhem":
        draw.line(_smooth(HINDWING)[16:44], fill=INK, width=46, joint="curve")
    forewing, draw = _wing(FOREWING, tone)
    _mark_forewing(draw, species.forewing, random)

    half = Image.new("RGBA", (CANVAS, CANVAS))
    for wing, outline in ((hindwing, HINDWING), (forewing, FOREWING)):
        shape = Image.new("L", wing.size)
        ImageDraw.Draw(shape).polygon(_smooth(outline), fill=255)
        ImageDraw.Draw(wing).polygon(_smooth(outline), outline=_rgb(tone * 0.5), width=3)
        wing.putalpha(shape)
        half.alpha_composite(wing.rotate(random.uniform(-7, 7), Image.Resampling.BILINEAR))
    feeler = [(4, -84), (20, -128), (random.uniform(44, 66), -166)]
    ImageDraw.Draw(half).line([_at(point) for point in feeler], INK, width=4, joint="curve")
    moth = Image.alpha_composite(half, ImageOps.mirror(half))
    draw = ImageDraw.Draw(moth)
    for width, top, bottom in ((17, -20, 118), (24, -70, 10), (14, -92, -60)):
        box = [_at((-width, top)), _at((width, bottom))]
        draw.ellipse(box, fill=_rgb(tone * 0.6), outline=_rgb(tone * 0.4), width=2)
    return moth


def _wing(
    outline: list[tuple[int, int]], tone: np.ndarray
) -> tuple[Image.Image, ImageDraw.ImageDraw]:
    wing = Image.new("RGB", (CANVAS, CANVAS), _rgb(tone))
    draw = ImageDraw.Draw(wing)
    for edge in _smooth(outline)[10:44:4]:
        draw.line([_at((8, -16)), edge], fill=_rgb(tone * 0.86), width=2)
    return wing, draw


def _mark_forewing(draw: ImageDraw.ImageDraw, mark: str, random: np.random.Generator) -> None:
    x, y = random.normal((158, -70), 5)
    if mark == "Eyed":
        for radius, colour in ((31, INK), (22, CREAM), (11, INK)):
            draw.circle(_at((x, y)), radius, fill=colour)
    elif mark == "Barred":
        for shift in (-34, 14):
            draw.line([_at((x + shift + 12, y - 90)), _at((x + shift - 12, y + 90))], INK, width=13)
    elif mark == "Speckled":
        for turn in range(11):
            reach, angle = 17 * math.sqrt(turn), 2.4 * turn + random.normal(0, 0.2)
            spot = (x + 1.2 * reach * math.cos(angle), y + 0.9 * reach * math.sin(angle))
            draw.circle(_at(spot), 7, fill=INK)
    else:
        for shift in (-26, 14):
            corners = [(x + shift - 14, y - 34), (x + shift + 18, y), (x + shift - 14, y + 34)]
            draw.line([_at(corner) for corner in corners], CREAM, width=13, joint="curve")


def _smooth(outline: list[tuple[int, int]]) -> list[Point]:
    return [_at(point) for point in rounded(outline)]


def _at(point: Point) -> Point:
    return (CANVAS / 2 + point[0], CANVAS / 2 + point[1])


def _rgb(tone: np.ndarray) -> tuple[int, ...]:
    return tuple(int(value) for value in tone.clip(0, 255))
