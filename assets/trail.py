"""The camera-trap sample: drawn bursts from three fixed cameras, by day and by night."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cache

import numpy as np
from PIL import Image, ImageChops, ImageDraw, ImageEnhance, ImageFilter, ImageFont, ImageOps

from fieldmark.assets.animals import Colour, draw_animal

WIDTH, HEIGHT, HORIZON, STRIP = 640, 420, 190, 18
FONT = ImageFont.load_default(11)
FIRST_DAY = datetime(2025, 5, 1)
# Who comes, in turn, so that a small sample has some of everything.
VISITS = [
    ("fox",),
    ("roe deer",),
    (),
    ("badger",),
    ("hare", "pheasant"),
    ("fox",),
    ("roe deer", "roe deer"),
    ("pheasant",),
    (),
    ("hare",),
    ("badger", "fox"),
]

Shares = tuple[float, float, float, float]


@dataclass(frozen=True)
class Site:
    name: str
    sky: Colour
    ground: Colour
    leaves: Colour
    trees: int
    has_pond: bool = False


SITES = [
    Site("oak-wood", (196, 214, 178), (112, 112, 66), (62, 104, 58), trees=16),
    Site("meadow", (168, 204, 232), (132, 164, 84), (78, 124, 70), trees=2),
    Site("pond", (214, 220, 226), (104, 142, 88), (88, 128, 92), trees=6, has_pond=True),
]
# A stone in every scene, which a detector may take for an animal.
STONE: Shares = (0.06, 0.82, 0.1, 0.08)


@dataclass(frozen=True)
class Animal:
    species: str
    box: Shares


@dataclass(frozen=True)
class Frame:
    site: str
    taken: datetime
    animals: list[Animal]
    picture: Image.Image


def frames(bursts: int, seed: int = 0) -> Iterator[Frame]:
    """Bursts of three to five frames, at each site in turn."""
    random = np.random.default_rng(seed)
    clocks = dict.fromkeys(SITES, FIRST_DAY)
    for number in range(bursts):
        site, visitors = SITES[number % len(SITES)], VISITS[number % len(VISITS)]
        clocks[site] += timedelta(seconds=int(random.integers(2 * 3600, 20 * 3600)))
        yield from _burst(site, clocks[site], visitors, number % 4 == 1, random)


def _burst(
    site: Site, start: datetime, visitors: tuple[str, ...], leave: bool, random: np.random.Generator
) -> Iterator[Frame]:
    length, way = int(random.integers(3, 6)), random.choice([-1, 1])
    light, is_night = random.uniform(0.85, 1.1), not 5 <= start.hour < 21
    # The feet of each visitor: across, down, and how far they go from frame to frame.
    walks = [
        (
            random.uniform(-30, 30) + 150 + 210 * place,
            random.uniform(285, 385),
            random.uniform(8, 20),
        )
        for place in range(len(visitors))
    ]
    if leave and walks:  # The one in front runs out of the picture before the last frame.
        walks[-1] = (400, walks[-1][1], 150 / (length - 2))
    for step in range(length):
        picture, animals = (
            ImageEnhance.Brightness(_scene(site)).enhance(0.55 if is_night else 1),
            [],
        )
        for place, (species, (across, down, pace)) in enumerate(zip(visitors, walks, strict=True)):
            if leave and place == len(walks) - 1 and step == length - 1:
                continue
            animal = draw_animal(species, step + place, nearness=(down - 120) / 265)
            x = across + pace * step
            if way < 0:
                animal, x = ImageOps.mirror(animal), WIDTH - x
            animals.append(Animal(species, _place(picture, animal, round(x), round(down))))
        taken = start + timedelta(seconds=step)
        yield Frame(site.name, taken, animals, _exposed(picture, site, taken, is_night, light))


def _place(picture: Image.Image, animal: Image.Image, x: int, ground: int) -> Shares:
    left, top = x - animal.width // 2, ground - animal.height
    shadow = (left + 6, ground - 5, left + animal.width - 6, ground + 4)
    ImageDraw.Draw(picture, "RGBA").ellipse(shadow, fill=(20, 30, 10, 60))
    picture.paste(animal, (left, top), animal)
    shares = (left / WIDTH, top / HEIGHT, animal.width / WIDTH, animal.height / HEIGHT)
    return round(shares[0], 4), round(shares[1], 4), round(shares[2], 4), round(shares[3], 4)


def _exposed(
    picture: Image.Image, site: Site, taken: datetime, is_night: bool, light: float
) -> Image.Image:
    """As the camera saves it: in infrared by night, and with a strip of text."""
    if is_night:
        picture = ImageChops.multiply(picture.convert("L"), _flash()).convert("RGB")
    picture = picture.point(lambda value: value * light * (1.6 if is_night else 1))
    draw = ImageDraw.Draw(picture)
    draw.rectangle((0, HEIGHT - STRIP, WIDTH, HEIGHT), fill="black")
    draw.text((8, HEIGHT - STRIP + 3), f"{site.name}     {taken}     drawn sample", font=FONT)
    return picture


@cache
def _flash() -> Image.Image:
    glow = ImageOps.invert(Image.radial_gradient("L")).point(lambda value: 30 + 0.9 * value)
    return glow.crop((20, 0, 236, 170)).resize((WIDTH, HEIGHT))


@cache
def _scene(site: Site) -> Image.Image:
    random = np.random.default_rng(SITES.index(site))
    width, height, horizon = 2 * WIDTH, 2 * HEIGHT, 2 * HORIZON  # Halved later, to smooth it.
    picture = Image.new("RGB", (width, height), site.sky)
    draw = ImageDraw.Draw(picture)

    def shade(colour: Colour, by: float = 1) -> tuple[int, ...]:
        return tuple(int(value) for value in np.array(colour) * by * random.uniform(0.88, 1.12))

    haze = tuple((np.array(site.leaves) + site.sky) // 2)
    for colour, rise in ((haze, 70), (site.leaves, 10)):
        for x in range(0, width + 40, 36):
            draw.circle(
                (x, horizon - rise * random.random()), random.uniform(30, 64), shade(colour)
            )
    draw.rectangle((0, horizon, width, height), fill=site.ground)
    for x, y in random.uniform((0, horizon + 10), (width, height), (260, 2)):
        draw.ellipse((x - 70, y - 7, x + 70, y + 7), fill=shade(site.ground))
    picture.paste(picture.filter(ImageFilter.GaussianBlur(2.5)))
    for x, y in random.uniform((0, horizon + 10), (width, height), (900, 2)):
        for lean in (-5, 0, 5):
            draw.line((x, y, x + lean, y - (y - horizon) / 26 - 3), shade(site.ground, 0.84), 2)
    if site.has_pond:
        draw.ellipse((520, horizon + 26, 1380, horizon + 146), fill=(96, 92, 66))
        draw.ellipse((534, horizon + 30, 1380, horizon + 138), fill=(142, 176, 196))
    for x in random.uniform(0, 500 if site.has_pond else width, site.trees):
        girth, foot = random.uniform(9, 24), horizon + random.uniform(20, 110)
        trunk = [
            (x - girth * 1.3, foot),
            (x - girth * 0.7, 90),
            (x + girth * 0.7, 90),
            (x + girth * 1.3, foot),
        ]
        draw.polygon(trunk, fill=shade((88, 68, 50)))
        for leaf in random.normal((x, 80), (62, 36), (36, 2)):
            draw.circle(tuple(leaf), random.uniform(20, 44), shade(site.leaves))
    x, y, across, down = np.array(STONE) * (width, height, width, height)
    draw.chord((x, y, x + across, y + 2 * down), 180, 360, fill=(138, 134, 124))
    return picture.reduce(2)
