"""What a TIFF says about its first page, also where Pillow cannot open it."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from PIL import ExifTags
from PIL.TiffImagePlugin import ImageFileDirectory_v2

GDAL_NO_DATA = 42113
BIG_TIFF = 43


class Tags(NamedTuple):
    pixels: int
    bands: int
    is_planar: bool
    orientation: int
    no_data: float | None

    def remark(self, *, shown: int) -> str:
        return f"only the first {'band' if shown == 1 else f'{shown} bands'} of {self.bands} shown"


def read(path: Path) -> Tags | None:
    """None for any other kind of file."""
    with path.open("rb") as file, suppress(Exception):
        start = file.read(16)
        tags = ImageFileDirectory_v2(start if BIG_TIFF in start[2:4] else start[:8])
        file.seek(tags.next or 0)
        tags.load(file)
        no_data, bands = None, int(tags.get(ExifTags.Base.SamplesPerPixel, 1))
        with suppress(KeyError, TypeError, ValueError):
            no_data = float(tags[GDAL_NO_DATA])
        return Tags(
            pixels=int(tags[ExifTags.Base.ImageWidth]) * int(tags[ExifTags.Base.ImageLength]),
            bands=bands,
            is_planar=bands > 1 and tags.get(ExifTags.Base.PlanarConfiguration) == 2,
            orientation=tags.get(ExifTags.Base.Orientation, 1),
            no_data=no_data,
        )
    return None
