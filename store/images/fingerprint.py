"""Telling that a file holds the same picture after its tags were edited.

It is exact, since frames of one fixed camera look alike to any perceptual hash.
"""

import hashlib
from contextlib import nullcontext, suppress
from pathlib import Path

from PIL import Image

from fieldmark.store.errors import UnreadableImageError
from fieldmark.store.images.decode import decoded

JPEG_START, JPEG_END, START_OF_SCAN, FILL = b"\xff\xd8", b"\xff\xd9", 0xDA, 0xFF
STRIP = 256
JPEG_TAGS = {*range(0xE0, 0xF0), 0xFE}


def pixel_hash(path: Path, picture: Image.Image | None = None) -> str | None:
    """None for a file that is no picture. `picture` saves decoding it again."""
    with path.open("rb") as file:
        if file.read(2) == JPEG_START:
            return _digest(_without_tags(file.read()))
        # A HEIC file gives whichever of its previews is large enough, so the size must be fixed.
        picture = None if file.read(6).endswith(b"ftyp") else picture
    with (
        suppress(UnreadableImageError),
        nullcontext([picture]) if picture else decoded(path, at_least=STRIP) as [whole],
    ):
        width, height = whole.size
        # In strips, since a copy of a large picture would double its memory.
        strips = (
            whole.crop((0, top, width, min(top + STRIP, height))) for top in range(0, height, STRIP)
        )
        return _digest(str(width).encode() + "".join(_digest(s.tobytes()) for s in strips).encode())
    return None


def _without_tags(jpeg: bytes) -> bytes:
    """The tables and the coded pixels, which is much quicker than decoding them."""
    at, kept = 0, []
    while at + 4 <= len(jpeg) and jpeg[at] == FILL and jpeg[at + 1] != START_OF_SCAN:
        length = 1 if jpeg[at + 1] == FILL else 2 + int.from_bytes(jpeg[at + 2 : at + 4])
        if length > 1 and jpeg[at + 1] not in JPEG_TAGS:
            kept.append(jpeg[at : at + length])
        at += length
    is_sound = jpeg[at : at + 2] == bytes([FILL, START_OF_SCAN])
    return b"".join([*kept, jpeg[at:].partition(JPEG_END)[0]]) if is_sound else jpeg


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]
