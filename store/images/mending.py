"""Taking out of a JPEG or PNG the metadata that can stop it from being decoded."""

import re
from typing import NamedTuple

JPEG_START, JPEG_END, JPEG_SCAN = b"\xff\xd8", b"\xff\xd9", b"\xda"
JPEG_MARKER = re.compile(rb"\xff([\xc0-\xcf\xda-\xfe])")
# The segments that say what the colours mean, and the least length of a sound one.
JPEG_COLOUR_SEGMENTS = {b"JFIF\0": 14, b"Adobe": 12, b"ICC_PROFILE\0": 15}
PNG_START = b"\x89PNG\r\n\x1a\n"
PNG_PICTURE_CHUNKS = (b"IHDR", b"PLTE", b"tRNS", b"IDAT", b"IEND")


class Mended(NamedTuple):
    content: bytes
    exif: bytes = b""
    is_whole: bool = True
    """False where an end had to be added."""


def mend(content: bytes) -> Mended:
    if content.startswith(JPEG_START):
        return _mend_jpeg(content)
    return _mend_png(content) if content.startswith(PNG_START) else Mended(content)


def _mend_jpeg(content: bytes) -> Mended:
    kept, exif, at = [JPEG_START], b"", len(JPEG_START)
    while (marker := JPEG_MARKER.search(content, at)) and marker[1] != JPEG_SCAN:
        at = marker.end() + max(int.from_bytes(content[marker.end() : marker.end() + 2]), 2)
        body = content[marker.end() + 2 : at]
        if marker[1] < b"\xe0" or any(
            body.startswith(name) and len(body) >= least
            for name, least in JPEG_COLOUR_SEGMENTS.items()
        ):
            kept.append(content[marker.start() : at])
        elif body.startswith(b"Exif\0\0"):
            exif = exif or body
    scans = content[marker.start() :] if marker else b""
    # Given an end, the decoder draws what is missing in grey.
    return Mended(b"".join([*kept, scans, JPEG_END]), exif, JPEG_END in scans)


def _mend_png(content: bytes) -> Mended:
    kept, exif, at = [PNG_START], b"", len(PNG_START)
    while at < len(content) and (kind := content[at + 4 : at + 8]).isalpha():
        end = at + int.from_bytes(content[at : at + 4]) + 12
        if kind in PNG_PICTURE_CHUNKS:
            kept.append(content[at:end])
        elif kind == b"eXIf":
            exif = content[at + 8 : end - 4]
        at = end
    return Mended(b"".join(kept), exif)
