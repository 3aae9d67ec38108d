"""The one decoder: the screen and the model see the same upright sRGB picture."""

import io
import logging
from contextlib import suppress
from datetime import datetime
from pathlib import Path

import numpy as np
import pillow_heif
from PIL import ExifTags, Image, ImageCms, ImageFile, ImageOps, UnidentifiedImageError

from fieldmark.store.errors import UnreadableImageError

MAX_PIXELS = 500_000_000
FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "AVIF", "HEIF", "BMP", "GIF")
NEUTRAL_GROUND = (128, 128, 128, 255)

pillow_heif.register_heif_opener()
Image.MAX_IMAGE_PIXELS = MAX_PIXELS


def decode(path: Path, *, at_least: int | None = None) -> Image.Image:
    """Decode to RGB. With `at_least`, a large image may shrink, but no side below that size."""
    try:
        if path.stat().st_size == 0:
            raise UnreadableImageError("the file is empty")
        with Image.open(path, formats=FORMATS) as image:
            if image.width * image.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            if at_least:
                image.draft(None, (at_least, at_least))
            picture = _deep_colour(path, image) or image
            ImageOps.exif_transpose(picture, in_place=True)
            return _to_srgb(picture)
    except UnreadableImageError:
        raise
    except Image.DecompressionBombError:
        raise UnreadableImageError(f"larger than {MAX_PIXELS // 10**6} megapixels") from None
    except UnidentifiedImageError:
        raise UnreadableImageError("not an image in a format that Fieldmark reads") from None
    except Exception as error:  # Damaged files make decoders raise almost anything.
        reason = getattr(error, "strerror", None) or " ".join(str(error).split())
        raise UnreadableImageError(f"cannot be read: {reason}") from error


def capture_time(path: Path) -> str | None:
    """When the camera says the picture was taken, if it says."""
    with suppress(Exception), Image.open(path, formats=FORMATS) as image:
        stamp = image.getexif().get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal]
        return datetime.strptime(stamp[:19], "%Y:%m:%d %H:%M:%S").isoformat()
    return None


def as_jpeg(path: Path, *, longest_side: int) -> bytes:
    image = decode(path, at_least=longest_side)
    image.thumbnail((longest_side, longest_side))
    encoded = io.BytesIO()
    image.save(encoded, "JPEG", quality=92, subsampling=0)
    return encoded.getvalue()


def _deep_colour(path: Path, image: ImageFile.ImageFile) -> Image.Image | None:
    """Pillow keeps the top 8 of 16 bits, which leaves a 12-bit camera's picture almost black."""
    if image.format not in ("PNG", "TIFF") or image.mode not in ("RGB", "RGBA"):
        return None
    bits = getattr(image, "tag_v2", {}).get(ExifTags.Base.BitsPerSample, ())
    if 16 not in bits and ";16" not in str(image.tile[0].args):
        return None
    import imagecodecs

    logging.getLogger("imagecodecs").setLevel(logging.ERROR)
    read = imagecodecs.png_decode if image.format == "PNG" else imagecodecs.tiff_decode
    values = np.asarray(read(path.read_bytes()))
    if image.getexif().get(ExifTags.Base.PlanarConfiguration) == 2:
        values = np.moveaxis(values, 0, -1)
    colours = 1 if values.shape[2] == 2 else 3
    # One factor for all channels, by the bits in use, so that no colour shifts.
    unused = max(int(values[..., :colours].max()).bit_length() - 8, 0)
    shifts = np.array([unused] * colours + [8] * image.has_transparency_data, dtype=np.uint16)
    picture = Image.fromarray((values[..., : len(shifts)] >> shifts).astype(np.uint8))
    picture.info["icc_profile"] = image.info.get("icc_profile")
    picture.getexif()[ExifTags.Base.Orientation] = image.getexif().get(ExifTags.Base.Orientation, 1)
    return picture


def _to_srgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I") or image.mode == "F":
        return _stretch(image).convert("RGB")
    profile = image.info.get("icc_profile")
    if image.has_transparency_data:
        ground = Image.new("RGBA", image.size, NEUTRAL_GROUND)
        image = Image.alpha_composite(ground, image.convert("RGBA")).convert("RGB")
    if profile and image.mode in ("RGB", "CMYK"):
        # A broken profile is no reason to lose the picture.
        with suppress(ImageCms.PyCMSError):
            srgb = ImageCms.createProfile("sRGB")
            image = (
                ImageCms.profileToProfile(image, io.BytesIO(profile), srgb, outputMode="RGB")
                or image
            )
    return image.convert("RGB")


def _stretch(image: Image.Image) -> Image.Image:
    """Spread deep grey values over 8 bits. Sensors rarely fill their 16."""
    values = np.nan_to_num(np.asarray(image, dtype=np.float32), posinf=0, neginf=0)
    # Percentiles, so that one hot pixel does not darken all the rest.
    low, high = np.percentile(values, (0.01, 99.99))
    if high <= low:
        low, high = min(values.min(), 0), max(values.max(), 1)
    return Image.fromarray(
        (np.clip((values - low) / (high - low), 0, 1) * 255).round().astype("u1")
    )
