"""Turning stored values into 8-bit sRGB, a strip at a time, so that large pictures fit."""

import io
from collections.abc import Callable, Sequence
from contextlib import suppress

import numpy as np
from PIL import Image, ImageCms

NEUTRAL_GROUND = (128, 128, 128, 255)
STRIP_PIXELS = 2**21
# What maps and models write for "no data", often without a tag to say so.
USUAL_NO_DATA = (-999, -9999, -99999, -32767, -32768, -(2**31))
BEYOND_MEASURE = 1e30


Edges = tuple[int, int, int, int]


def to_srgb(image: Image.Image, parts: Sequence[Edges | None]) -> list[Image.Image]:
    """Each part, where None is the whole. Only deep values need more than the parts looked at."""
    if image.mode.startswith("I") or image.mode == "F":
        whole = from_bands(np.atleast_3d(np.asarray(image)), image.info.get("no_data"))
        return [whole.crop(edges) if edges else whole for edges in parts]
    has_alpha = image.has_transparency_data
    transform = _to_srgb_transform(
        image.info.get("icc_profile"), "RGB" if has_alpha else image.mode
    )

    def part(left: int, top: int, right: int, bottom: int) -> Image.Image:
        def converted(rows: slice) -> Image.Image:
            strip = image.crop((left, top + rows.start, right, top + rows.stop))
            if has_alpha:
                ground = Image.new("RGBA", strip.size, NEUTRAL_GROUND)
                strip = Image.alpha_composite(ground, strip.convert("RGBA")).convert("RGB")
            if transform:
                return transform.apply(strip)
            return strip if strip.mode == "RGB" else strip.convert("RGB")

        width, height = right - left, bottom - top
        if width * height <= STRIP_PIXELS:
            return converted(slice(0, height))
        return _filled(Image.new("RGB", (width, height)), converted)

    return [part(*(edges or (0, 0, *image.size))) for edges in parts]


def from_deep_colour(values: np.ndarray, *, has_alpha: bool) -> Image.Image:
    """From 16 bits: one factor for all channels, by the bits in use, so that no colour shifts."""
    colours = 1 if values.shape[2] == 2 else 3
    unused = max(int(values[..., :colours].max()).bit_length() - 8, 0)
    shifts = np.array([unused] * colours + [8] * has_alpha, dtype=np.uint16)
    return _filled(
        Image.new(("L" if colours == 1 else "RGB") + "A" * has_alpha, values.shape[1::-1]),
        lambda rows: Image.fromarray((values[rows, :, : len(shifts)] >> shifts).astype(np.uint8)),
    )


def from_bands(values: np.ndarray, no_data: float | None) -> Image.Image:
    """From one band or three. Deep values are spread over 8 bits: sensors rarely fill their 16."""
    is_shallow = values.dtype == np.uint8
    low, high, hides_gaps = (0, 255, False) if is_shallow else _range(values, no_data)

    def stretched(rows: slice) -> Image.Image:
        with np.errstate(over="ignore"):
            shares = np.clip((_finite(values[rows]) - low) / (high - low), 0, 1)
        if hides_gaps:
            shares[_is_gap(values[rows], no_data)] = 0
        levels = (shares * 255).round().astype(np.uint8)
        return Image.fromarray(levels if levels.shape[2] == 3 else levels[..., 0]).convert("RGB")

    return _filled(Image.new("RGB", values.shape[1::-1]), stretched)


def _range(values: np.ndarray, no_data: float | None) -> tuple[float, float, bool]:
    """The values for black and white, and whether those that mean "no data" were left out."""
    low, high = _percentiles(_finite(values))
    gaps = _is_gap(values, no_data)
    if gaps.any() and not gaps.all():
        least, most = _percentiles(_finite(values[~gaps]))
        # Gaps that cost little contrast are values like any other.
        if not high - low <= 2 * (most - least):
            return least, most, True
    return low, high, False


def _percentiles(values: np.ndarray) -> tuple[float, float]:
    # Not the extremes, so that one hot pixel does not darken all the rest.
    low, high = np.percentile(values, (0.01, 99.99), overwrite_input=True)
    return (min(values.min(), 0), max(values.max(), 1)) if high <= low else (low, high)


def _finite(values: np.ndarray) -> np.ndarray:
    with np.errstate(over="ignore"):
        floats = values.astype(np.float32)
    floats[~np.isfinite(floats)] = 0
    return floats


def _is_gap(values: np.ndarray, no_data: float | None) -> np.ndarray:
    gaps = ~((values > -BEYOND_MEASURE) & (values < BEYOND_MEASURE))
    for mark in USUAL_NO_DATA if no_data is None else (no_data,):
        gaps |= values == mark
    return gaps


def _to_srgb_transform(profile: bytes | None, mode: str) -> ImageCms.ImageCmsTransform | None:
    if profile and mode in ("RGB", "CMYK"):
        # A broken profile is no reason to lose the picture.
        with suppress(ImageCms.PyCMSError, TypeError):
            srgb = ImageCms.createProfile("sRGB")
            return ImageCms.buildTransform(io.BytesIO(profile), srgb, mode, "RGB")
    return None


def _filled(picture: Image.Image, strip_of: Callable[[slice], Image.Image]) -> Image.Image:
    height = max(STRIP_PIXELS // picture.width, 1)
    for top in range(0, picture.height, height):
        picture.paste(strip_of(slice(top, min(top + height, picture.height))), (0, top))
    return picture
