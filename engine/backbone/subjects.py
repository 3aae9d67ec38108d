"""What a fixed camera gives: where something moves in a burst, and frames described by that."""

from typing import NamedTuple

import numpy as np
from PIL import Image
from scipy import ndimage

from fieldmark.engine.arrays import Floats

SIDE = 96
# Cameras print the time and a frame count along the top and the bottom.
STRIP = 4
BLUR = 1.2
# Added before the logarithm, or the noise of a dark frame would pass for motion.
DARK = 12
# Fixed cameras stay under 0.35, and a hand that strays by a hundredth of the frame passes 0.5.
SHAKE = 0.45
OUTLINE, GAPS = 0.4, 3
MARGIN, SMALLEST_CROP = 1.3, 0.3
# A change of brightness by this share is as likely a subject as not.
FAINT = 0.05
BURST_SHARE, STILL_SCALE = 0.5, 0.3

Square = tuple[float, float, float, float]
"""Left, top, width and height, as shares of the frame."""


class Subjects(NamedTuple):
    crops: list[Square]
    presence: Floats
    """From 0 for a frame that shows nothing of its own, to 1."""


def sketch(frame: Image.Image) -> Floats:
    """Small, and in logarithms, so that a change of exposure only adds a constant."""
    return np.log(np.asarray(frame.resize((SIDE, SIDE), Image.Resampling.BOX), np.float32) + DARK)


def find_subjects(sketches: Floats) -> Subjects | None:
    """For two or more frames of a burst. None if the camera moved between them."""
    crops, motions, shakes = [], [], []
    for place, own in enumerate(sketches):
        differences = _differences(own, np.delete(sketches, place, axis=0))
        shakes.append(_shake(own, differences))
        differences.sort(axis=0)
        # What no other frame shows is this one's own. What most do not show is a fuller outline.
        motions.append(_above_usual(differences[0]).max())
        crops.append(_square_around(_above_usual(differences[(len(differences) - 1) // 2])))
    if np.median(shakes) > SHAKE:
        return None
    return Subjects(crops, np.square(motions) / (np.square(motions) + FAINT**2))


def described(crops: Floats, presence: Floats) -> Floats:
    """From the descriptors of a burst's crops, those of its frames.

    A frame with a subject borrows from the others that show it. One without shrinks towards zero,
    where such frames meet, whatever their scene.
    """
    weights = presence[:, None] + 1e-6
    shared = (1 - BURST_SHARE) * crops + BURST_SHARE * (weights * crops).sum(0) / weights.sum()
    return weights * shared + (1 - weights) * STILL_SCALE * crops


def _differences(own: Floats, others: Floats) -> Floats:
    """[others, SIDE, SIDE]"""
    differences = others - own
    differences -= np.median(differences[:, ::2, ::2], axis=(1, 2), keepdims=True)
    return ndimage.gaussian_filter(np.abs(differences).mean(axis=3), (0, BLUR, BLUR))


def _shake(own: Floats, differences: Floats) -> float:
    """How much the stillest third of the scene changes, where a shift by one pixel gives 1."""
    shifted = _differences(own, np.roll(own, (1, 1), axis=(0, 1))[None])[0, STRIP:-STRIP]
    has_detail = shifted >= np.median(shifted)
    ratios = differences[:, STRIP:-STRIP][:, has_detail] / (shifted[has_detail] + 1e-6)
    return float(np.quantile(ratios, 1 / 3, axis=1).min())


def _above_usual(difference: Floats) -> Floats:
    inside = difference[STRIP:-STRIP]
    return np.pad(np.maximum(inside - np.median(inside), 0), ((STRIP, STRIP), (0, 0)))


def _square_around(motion: Floats) -> Square:
    """Around the strongest patches of motion."""
    moves = motion >= OUTLINE * motion.max()
    patches, _ = ndimage.label(ndimage.binary_dilation(moves, iterations=GAPS))
    strengths = np.bincount(patches.ravel(), np.square(motion * moves).ravel())
    places = np.argwhere(moves & (strengths >= OUTLINE * strengths.max())[patches])
    start, end = places.min(axis=0) / SIDE, (places.max(axis=0) + 1) / SIDE
    side = float(np.clip(MARGIN * (end - start).max(), SMALLEST_CROP, 1))
    top, left = np.clip((start + end - side) / 2, 0, 1 - side).tolist()
    return left, top, side, side
