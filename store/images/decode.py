"""The one decoder: the screen and the model see the same upright sRGB picture."""

import io
import logging
import math
import threading
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import Any

import imagecodecs
import numpy as np
import pillow_heif
from PIL import ExifTags, Image, ImageFile, UnidentifiedImageError

from fieldmark.store.boxes import ON_ITS_SIDE, Box
from fieldmark.store.errors import UnreadableImageError
from fieldmark.store.images import colours, mending, tiff_tags

MAX_PIXELS = 500_000_000
LARGE_PIXELS = 16_000_000
FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "AVIF", "HEIF", "BMP", "GIF")
INCOMPLETE = "incomplete: the file is cut short or damaged"
CAMERA_TAGS = (ExifTags.Base.Make, ExifTags.Base.Model, ExifTags.Base.BodySerialNumber)
UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}

pillow_heif.register_heif_opener()
Image.MAX_IMAGE_PIXELS = MAX_PIXELS
# Blocks this large go back to the system when freed. Smaller ones stay with each thread.
Image.core.set_block_size(64 * 2**20)
_one_large_image = threading.RLock()
# Getting fresh memory for a 12-megapixel frame takes as long as decoding it.
_spare_memory = deque[Any](maxlen=2)


def decode(path: Path, box: Box | None = None, *, at_least: int | None = None) -> Image.Image:
    """Decode to RGB. With `at_least`, a large picture may shrink, but no side below that size.

    Where the picture is not all that the file should hold, `info["remark"]` says why.
    """
    return crops(path, [box], at_least=at_least)[0]


def crops(
    path: Path, boxes: Sequence[Box | None], *, at_least: int | None = None
) -> list[Image.Image]:
    """The same for several boxes, from one decoding. None is the whole image."""
    with ExitStack() as turn:
        return _decode(path, boxes, at_least, turn)


@contextmanager
def decoded(
    path: Path, boxes: Sequence[Box | None] = (None,), *, at_least: int | None = None
) -> Iterator[list[Image.Image]]:
    """The same pictures, freed after the block. Threads take turns with large images."""
    with ExitStack() as turn:
        yield [turn.enter_context(closing(own)) for own in _decode(path, boxes, at_least, turn)]


def capture(path: Path) -> tuple[str | None, str]:
    """When the picture was taken and by which camera, as far as the file says."""
    taken, camera = None, ""
    with suppress(Exception), _opened_for_tags(path) as image:
        tags = {**(exif := image.getexif()), **exif.get_ifd(ExifTags.IFD.Exif)}
        camera = " ".join(ascii(tags[tag]) for tag in CAMERA_TAGS if tag in tags)[:200]
        stamp = tags[ExifTags.Base.DateTimeOriginal]
        taken = datetime.strptime(stamp[:19], "%Y:%m:%d %H:%M:%S").isoformat()
    return taken, camera


def orientation(path: Path) -> int:
    """As EXIF numbers it, from 1 to 8."""
    return _stored_as(path)[1]


def upright_size(path: Path) -> tuple[int, int]:
    (width, height), turned = _stored_as(path)
    return (height, width) if turned in ON_ITS_SIDE else (width, height)


def as_jpeg(path: Path, box: Box | None = None, *, longest_side: int) -> bytes:
    return as_jpegs(path, box, [longest_side])[0]


def as_jpegs(path: Path, box: Box | None, longest_sides: Sequence[int]) -> list[bytes]:
    """From one decoding. The sizes go from large to small."""
    jpegs = []
    with decoded(path, [box], at_least=longest_sides[0]) as [image]:
        for side in longest_sides:
            image.thumbnail((side, side))
            image.save(encoded := io.BytesIO(), "JPEG", quality=92, subsampling=0)
            jpegs.append(encoded.getvalue())
    return jpegs


@contextmanager
def _opened_for_tags(path: Path) -> Iterator[Image.Image]:
    with Image.open(path, formats=FORMATS) as image, ExitStack() as turn:
        if image.format == "PNG":  # Its tags may follow its pixels, so Pillow decodes them all.
            _make_room(image.width * image.height, turn)
            turn.callback(image.close)
        yield image


def _stored_as(path: Path) -> tuple[tuple[int, int], int]:
    """The size and the orientation of the pixels that `_read` gives."""
    with suppress(Exception), _opened_for_tags(path) as image:
        # Pillow turns a TIFF as it reads it.
        if image.format != "TIFF":
            return image.size, _orientation(image)
    with _explained(), ExitStack() as turn, closing(_read(path, None, turn)) as stored:
        return stored.size, _orientation(stored)


def _decode(
    path: Path, boxes: Sequence[Box | None], at_least: int | None, turn: ExitStack
) -> list[Image.Image]:
    narrowest = min((min(box.width, box.height) for box in boxes if box), default=1)
    with _explained():
        if path.stat().st_size == 0:
            raise UnreadableImageError("the file is empty")
        with closing(_read(path, at_least and math.ceil(at_least / narrowest), turn)) as stored:
            remark, turned = stored.info.get("remark"), _orientation(stored)
            edges = [box and box.as_stored(turned).pixels(*stored.size) for box in boxes]
            pictures = colours.to_srgb(stored, edges)
            if _is_worth_reusing(stored):
                _spare_memory.append(stored.im)
        if turned in UPRIGHT:
            pictures = [picture.transpose(UPRIGHT[turned]) for picture in pictures]
    for picture in pictures:
        picture.info = {"remark": remark} if remark else {}
    return pictures


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except UnreadableImageError:
        raise
    except Image.DecompressionBombError:
        raise UnreadableImageError(f"larger than {MAX_PIXELS // 10**6} megapixels") from None
    except UnidentifiedImageError:
        raise UnreadableImageError("not an image in a format that Fieldmark reads") from None
    except Exception as error:  # Damaged files make decoders raise almost anything.
        reason = getattr(error, "strerror", None) or " ".join(str(error).split())
        raise UnreadableImageError(f"cannot be read: {reason or 'it is damaged'}") from error


def _read(path: Path, at_least: int | None, turn: ExitStack) -> Image.Image:
    """The stored pixels, in their own mode and not yet upright."""
    tags = tiff_tags.read(path)
    # Whatever is wrong with a file, it gets a second, more lenient reading.
    with suppress(Exception), ExitStack() as on_failure:
        image = on_failure.enter_context(closing(Image.open(path, formats=FORMATS)))
        if not (tags and tags.bands >= 3 > len(image.getbands())):
            _prepare(image, at_least, turn)
            _reuse_memory(image)
            picture = _deep_colour(path, image, tags) if _is_deep_colour(image) else image
            picture.load()
            if tags and tags.bands > len(picture.getbands()):
                picture.info["remark"] = tags.remark(shown=len(picture.getbands()))
            picture.info["no_data"] = tags and tags.no_data
            on_failure.pop_all()
            return picture
    if tags:
        _make_room(tags.pixels * max(tags.bands // 3, 1), turn)
        with suppress(Exception):
            return _first_bands(path, tags)
    return _salvaged(path, at_least, turn)


def _prepare(image: ImageFile.ImageFile, at_least: int | None, turn: ExitStack) -> None:
    if at_least and image.width * image.height <= MAX_PIXELS:
        image.draft(None, (at_least, at_least))
    _make_room(image.width * image.height, turn)


def _is_worth_reusing(image: Image.Image) -> bool:
    """A JPEG that loads has written every pixel, so nothing of the last picture is left."""
    return image.format == "JPEG" and LARGE_PIXELS / 4 < image.width * image.height <= LARGE_PIXELS


def _reuse_memory(image: Image.Image) -> None:
    with suppress(IndexError):
        spare = _spare_memory.pop() if _is_worth_reusing(image) else None
        if spare is not None and (spare.mode, spare.size) == (image.mode, image.size):
            image.im = spare


def _make_room(pixels: int, turn: ExitStack) -> None:
    if pixels > MAX_PIXELS:
        raise Image.DecompressionBombError
    if pixels > LARGE_PIXELS:
        turn.enter_context(_one_large_image)


def _orientation(image: Image.Image) -> int:
    with suppress(Exception):  # A picture on its side is better than none.
        if (said := image.getexif().get(ExifTags.Base.Orientation)) in UPRIGHT:
            return int(said)
    return 1


def _salvaged(path: Path, at_least: int | None, turn: ExitStack) -> Image.Image:
    """What is left of a file with broken metadata or a missing end."""
    mended = mending.mend(path.read_bytes())
    image = Image.open(io.BytesIO(mended.content), formats=FORMATS)
    _prepare(image, at_least, turn)
    # Pillow keeps the rows that it has decoded only in memory that was there before it began.
    image.load_prepare()
    is_whole = mended.is_whole
    try:
        image.load()
    except OSError:
        image.tile, is_whole = [], False
        if not image.im.getbbox():
            raise
    if mended.exif:
        image.info["exif"] = mended.exif
    image.info["remark"] = None if is_whole else INCOMPLETE
    return image


def _is_deep_colour(image: ImageFile.ImageFile) -> bool:
    if image.format not in ("PNG", "TIFF") or image.mode not in ("RGB", "RGBA"):
        return False
    bits = getattr(image, "tag_v2", {}).get(ExifTags.Base.BitsPerSample, ())
    return 16 in bits or ";16" in str(image.tile[0].args)


def _deep_colour(path: Path, image: Image.Image, tags: tiff_tags.Tags | None) -> Image.Image:
    """Pillow keeps the top 8 of 16 bits, which leaves a 12-bit camera's picture almost black."""
    has_alpha, profile = image.has_transparency_data, image.info.get("icc_profile")
    turned = _orientation(image)
    image.close()
    picture = colours.from_deep_colour(_samples(path, tags), has_alpha=has_alpha)
    picture.info["icc_profile"] = profile
    picture.getexif()[ExifTags.Base.Orientation] = turned
    return picture


def _first_bands(path: Path, tags: tiff_tags.Tags) -> Image.Image:
    """For the TIFFs of multispectral cameras and maps, for which Pillow has no mode."""
    shown = 3 if tags.bands >= 3 else 1
    picture = colours.from_bands(_samples(path, tags)[..., :shown], tags.no_data)
    picture.info["remark"] = tags.remark(shown=shown) if tags.bands > shown else None
    picture.getexif()[ExifTags.Base.Orientation] = tags.orientation
    return picture


def _samples(path: Path, tags: tiff_tags.Tags | None) -> np.ndarray:
    """The values of a TIFF, or else a PNG, as rows x columns x bands."""
    logging.getLogger("imagecodecs").setLevel(logging.ERROR)
    read = imagecodecs.tiff_decode if tags else imagecodecs.png_decode
    values = np.asarray(read(path.read_bytes()))
    return np.moveaxis(values, 0, -1) if tags and tags.is_planar else np.atleast_3d(values)
