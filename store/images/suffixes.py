"""Which files are read, and counting those from cameras that are not."""

from collections import Counter
from collections.abc import Iterable

IMAGE_SUFFIXES = (
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".png", ".tif", ".tiff"),
    *(".webp", ".avif", ".heic", ".heif", ".hif", ".bmp", ".gif"),
)
UNREAD_SUFFIXES = {
    "RAW": (
        *(".3fr", ".arw", ".cr2", ".cr3", ".crw", ".dcr", ".dng", ".erf", ".fff", ".gpr"),
        *(".iiq", ".kdc", ".mef", ".mos", ".mrw", ".nef", ".nrw", ".orf", ".ori", ".pef"),
        *(".raf", ".raw", ".rw2", ".rwl", ".sr2", ".srf", ".srw", ".x3f"),
    ),
    "video": (
        *(".3gp", ".asf", ".avi", ".flv", ".m2ts", ".m4v", ".mkv", ".mov", ".mp4"),
        *(".mpeg", ".mpg", ".mts", ".mxf", ".tlv", ".webm", ".wmv"),
    ),
}


def unread_kinds(names: Iterable[str]) -> Counter[str]:
    """How many of one folder's files are "RAW" and "video". A RAW beside its JPEG is left out."""
    lower = [name.lower() for name in names if not name.startswith(".")]
    unread = [
        (kind, n) for kind, ends in UNREAD_SUFFIXES.items() for n in lower if n.endswith(ends)
    ]
    if not unread:
        return Counter()
    read = {_stem(name) for name in lower if name.endswith(IMAGE_SUFFIXES)}
    return Counter(
        kind for kind, name in unread if kind != "RAW" or read.isdisjoint((_stem(name), name))
    )


def _stem(name: str) -> str:
    return name.rpartition(".")[0]
