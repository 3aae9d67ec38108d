import io
import struct
import threading
import zlib

import imagecodecs
import numpy as np
import pytest
from PIL import Image

from fieldmark.store.errors import UnreadableImageError
from fieldmark.store.images import colours, decode
from fieldmark.store.images.suffixes import unread_kinds

NOISE = np.random.default_rng(0).integers(0, 256, (96, 64, 3), dtype=np.uint8)
RAMP = np.tile(np.linspace(0, 1, 64), (32, 1))


def saved(format, pixels=NOISE, **options):
    Image.fromarray(pixels).save(content := io.BytesIO(), format, **options)
    return content.getvalue()


@pytest.fixture
def read(tmp_path):
    def run(content):
        (tmp_path / "picture").write_bytes(content)
        image = decode.decode(tmp_path / "picture")
        return np.asarray(image), image.info.get("remark")

    return run


def segment(marker, body):
    return bytes([0xFF, marker]) + struct.pack(">H", len(body) + 2) + body


def chunk(kind, body, crc=None):
    return (
        struct.pack(">I4s", len(body), kind)
        + body
        + struct.pack(">I", crc or zlib.crc32(kind + body))
    )


# Orientation 6, and a resolution that is a negative fraction.
ON_ITS_SIDE = b"II*\0" + struct.pack(
    "<IH" + "HHII" * 2 + "Iii", 8, 2, 274, 3, 1, 6, 282, 10, 1, 38, 0, -72, 1
)


@pytest.mark.parametrize(
    "fault",
    [
        b"",
        segment(0xE0, b"JFIF\0"),
        segment(0xEE, b"Adobe"),
        segment(0xE2, b"ICC_PROFILE\0"),
        segment(0xE2, b"ICC_PROFILE\0\1\1 no profile"),
        segment(0xE2, b"MPF\0II*\0\xff\xff"),
        segment(0xED, b"Photoshop 3.0\08BIM\4\4"),
    ],
)
def test_no_fault_in_a_jpegs_metadata_loses_it_or_its_orientation(read, fault):
    sound = saved("JPEG")
    pixels, remark = read(sound[:2] + segment(0xE1, b"Exif\0\0" + ON_ITS_SIDE) + fault + sound[2:])
    assert np.array_equal(pixels, np.rot90(read(sound)[0], -1))
    assert remark is None


@pytest.mark.parametrize("at", [33, -12])
@pytest.mark.parametrize(
    "fault",
    [
        chunk(b"tEXt", b"a\0b", crc=1),
        chunk(b"pHYs", b"\0"),
        chunk(b"iCCP", b"p\0\7x"),
        chunk(b"eXIf", b"no tags"),
        chunk(b"zTXt", b"a\0\0" + zlib.compress(bytes(10**7))),
    ],
    ids=lambda fault: fault[4:8].decode(),
)
def test_no_fault_in_a_pngs_metadata_loses_it(read, fault, at):
    sound = saved("PNG")
    pixels, remark = read(sound[:at] + fault + sound[at:])
    assert np.array_equal(pixels, NOISE)
    assert remark is None


def test_no_fault_in_a_webps_metadata_loses_it(read):
    content = saved("WEBP", exif=ON_ITS_SIDE)
    assert read(content)[0].shape == (64, 96, 3)
    assert read(content.replace(b"II*\0", b"????"))[0].shape == NOISE.shape


@pytest.mark.parametrize("format", ["JPEG", "PNG", "GIF", "BMP", "TIFF"])
def test_a_file_that_is_cut_short_shows_what_it_has_and_says_so(read, format):
    content = saved(format)
    whole, remark = read(content)
    assert remark is None
    pixels, remark = read(content[: len(content) * 2 // 3])
    first_rows = slice(-16, None) if format == "BMP" else slice(16)
    assert np.array_equal(pixels[first_rows], whole[first_rows])
    assert "incomplete" in remark
    with pytest.raises(UnreadableImageError):
        read(content[:45])


def test_a_progressive_jpeg_that_is_cut_short_is_only_coarser(read):
    content = saved("JPEG", (RAMP * 255).astype("u1"), progressive=True)
    pixels, remark = read(content[:-20])
    assert pixels[..., 0] == pytest.approx(RAMP * 255, abs=20)
    assert "incomplete" in remark


@pytest.mark.parametrize("planar", [False, True])
@pytest.mark.parametrize(("bands", "kind"), [(4, "u1"), (5, "u2"), (12, "i2"), (40, "f4")])
def test_many_bands_open_on_the_first_three(read, bands, kind, planar):
    values = np.dstack([RAMP, 1 - RAMP, RAMP / 2, *[RAMP * 0] * (bands - 3)]) * 255
    stored = np.ascontiguousarray(np.moveaxis(values, 2, 0) if planar else values).astype(kind)
    layout = "separate" if planar else "contig"
    pixels, remark = read(
        imagecodecs.tiff_encode(
            stored, photometric="minisblack", planarconfig=layout, extrasample=0
        )
    )
    assert pixels == pytest.approx(values[..., :3], abs=2)
    assert f"3 bands of {bands}" in remark


@pytest.mark.parametrize(
    ("kind", "mark", "is_tagged"),
    [
        ("f4", -9999, False),
        ("f4", -3.4028235e38, False),
        ("f4", np.nan, False),
        ("f8", -1.7e308, False),
        ("i2", -32768, False),
        ("f4", -1, True),
        ("u2", 65535, True),
    ],
)
def test_a_border_of_no_data_costs_no_contrast(read, kind, mark, is_tagged):
    values = np.pad(2000 + RAMP * 630, 8, constant_values=mark).round().astype(kind)
    pixels, _ = read(
        saved("TIFF", values, tiffinfo={42113: str(mark)})
        if is_tagged
        else imagecodecs.tiff_encode(values)
    )
    assert pixels[..., 0] == pytest.approx(np.pad(RAMP * 255, 8), abs=2)


@pytest.mark.parametrize("mode", ["RGBA", "P", "I;16"])
def test_strips_leave_no_seams(read, monkeypatch, mode):
    image = Image.frombytes(mode, (64, 64), NOISE.tobytes())
    image.save(content := io.BytesIO(), "PNG")
    whole, _ = read(content.getvalue())
    monkeypatch.setattr(colours, "STRIP_PIXELS", 64 * 5)
    assert np.array_equal(read(content.getvalue())[0], whole)


def test_threads_take_turns_with_large_pictures_only(tmp_path, monkeypatch):
    monkeypatch.setattr(decode, "LARGE_PIXELS", 1000)
    (large := tmp_path / "large.png").write_bytes(saved("PNG"))
    (small := tmp_path / "small.png").write_bytes(saved("PNG", NOISE[:8]))
    waits, passes = (threading.Thread(target=decode.decode, args=[p]) for p in (large, small))
    with decode.decoded(large) as [picture]:
        waits.start(), passes.start()
        passes.join(30), waits.join(0.2)
        assert (waits.is_alive(), passes.is_alive()) == (True, False)
    waits.join(30)
    assert not waits.is_alive()
    with pytest.raises(ValueError, match="closed"):
        picture.load()


def test_raw_and_video_files_are_counted_unless_a_raw_has_its_jpeg():
    names = ["a.CR2", "a.JPG", "b.nef", "c.dng", "c.dng.jpg", "a.MP4", "d.avi", "._d.avi", "e.txt"]
    assert unread_kinds(names) == {"RAW": 1, "video": 2}
