import struct
import zlib

import imagecodecs
import numpy as np
import pytest
from PIL import ExifTags, Image

from fieldmark.store.errors import UnreadableImageError
from fieldmark.store.images.decode import capture, decode

RED = (200, 30, 30)


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp", "avif", "heic", "bmp", "gif"])
def test_each_format_keeps_its_colour(tmp_path, suffix):
    Image.new("RGB", (64, 48), RED).save(tmp_path / f"a.{suffix}")
    image = decode(tmp_path / f"a.{suffix}")
    assert (image.mode, image.size) == ("RGB", (64, 48))
    assert image.getpixel((9, 9)) == pytest.approx(RED, abs=6)


def test_a_rotated_photo_is_upright_and_dated(tmp_path):
    image, exif = Image.new("RGB", (64, 32)), Image.Exif()
    image.paste(RED, (0, 0, 32, 32))
    exif[ExifTags.Base.Orientation] = 6
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = "2024:05:06 07:08:09"
    image.save(tmp_path / "a.jpg", exif=exif)
    upright = decode(tmp_path / "a.jpg")
    assert upright.size == (32, 64)
    assert upright.getpixel((16, 8)) == pytest.approx(RED, abs=6)
    assert capture(tmp_path / "a.jpg")[0] == "2024-05-06T07:08:09"


@pytest.mark.parametrize("suffix", ["png", "tif"])
def test_twelve_bits_in_sixteen_keep_their_contrast(tmp_path, suffix):
    ramp = np.tile(np.linspace(300, 4000, 64, dtype=np.uint16), (8, 1))
    Image.fromarray(ramp).save(tmp_path / f"a.{suffix}")
    row = np.asarray(decode(tmp_path / f"a.{suffix}"))[0, :, 0]
    assert row == pytest.approx(np.linspace(0, 255, 64), abs=2)


@pytest.mark.parametrize("bits", [12, 16])
@pytest.mark.parametrize("kind", ["png", "png with alpha", "tif", "planar tif"])
def test_deep_colour_keeps_its_colours(tmp_path, kind, bits):
    values = np.tile(np.array(RED, dtype=np.uint16) << (bits - 8), (6, 8, 1))
    if kind == "png with alpha":
        values = np.dstack([values, np.full((6, 8), 65_535, dtype=np.uint16)])
    if kind == "planar tif":
        planes = np.ascontiguousarray(np.moveaxis(values, 2, 0))
        content = imagecodecs.tiff_encode(planes, photometric="rgb", planarconfig="separate")
    elif kind == "tif":
        content = imagecodecs.tiff_encode(values, photometric="rgb")
    else:
        content = imagecodecs.png_encode(values)
    (tmp_path / "deep").write_bytes(content)
    image = decode(tmp_path / "deep")
    assert (image.size, image.getpixel((3, 3))) == ((8, 6), RED)


def test_cmyk_and_transparency(tmp_path):
    Image.new("RGB", (16, 16), RED).convert("CMYK").save(tmp_path / "a.jpg")
    Image.new("RGBA", (16, 16), (*RED, 0)).save(tmp_path / "a.png")
    assert decode(tmp_path / "a.jpg").getpixel((8, 8)) == pytest.approx(RED, abs=6)
    assert decode(tmp_path / "a.png").getpixel((8, 8)) == (128, 128, 128)


def test_each_unreadable_file_has_its_reason(tmp_path, make_images):
    whole = (make_images(tmp_path, "a.png") / "a.png").read_bytes()
    header = b"IHDR" + struct.pack(">II", 60_000, 60_000) + whole[24:29]
    huge = whole[:12] + header + struct.pack(">I", zlib.crc32(header)) + whole[33:]
    cases = {b"": "empty", b"text": "not an image", whole[:45]: "truncated", huge: "megapixels"}
    for content, reason in cases.items():
        (tmp_path / "bad.png").write_bytes(content)
        with pytest.raises(UnreadableImageError, match=reason):
            decode(tmp_path / "bad.png")
