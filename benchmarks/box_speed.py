"""Embedding boxes in 12-megapixel frames, beside small images in the same run."""

import argparse
import shutil
import tempfile
import time
from pathlib import Path
from statistics import median

import numpy as np
from PIL import Image

from fieldmark.app import Project

FRAME, BOXES_IN_A_FRAME = (4000, 3000), 5
# The shorter side of a box in pixels: from a distant bird to a deer close by.
SIDES = (100, 1200)


def write_frames(photos, folder, count, noise):
    """Tiled from real photos at their own resolution, so that a frame has detail throughout."""
    random, boxes = np.random.default_rng(0), {}
    grain = random.normal(0, noise, (*FRAME[::-1], 1)).astype(np.int16)
    for number in range(count):
        frame = Image.new("RGB", FRAME)
        for left in range(0, FRAME[0], 1000):
            for top in range(0, FRAME[1], 1000):
                with Image.open(photos[random.integers(len(photos))]) as photo:
                    frame.paste(photo.crop((0, 200, 1000, 1200)), (left, top))
        noisy = np.asarray(frame) + grain
        frame = Image.fromarray(noisy.clip(0, 255).astype(np.uint8))
        frame.save(folder / f"{number}.jpg", quality=90, subsampling="4:2:2")
        sides = np.exp(random.uniform(*np.log(SIDES), (BOXES_IN_A_FRAME, 1))) * [1.3, 1] / FRAME
        corners = random.uniform(0, 1 - sides)
        boxes[f"{number}.jpg"] = np.hstack([corners, sides]).tolist()
    return boxes


def rate(folder, boxes):
    """Items a second, from the scanned folder to every embedding stored."""
    with tempfile.TemporaryDirectory() as directory, Project.open(folder, directory) as project:
        project.scan()
        project.editor().add_boxes(boxes)
        started = time.perf_counter()
        project.index()
        return project.status().embedded / (time.perf_counter() - started)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("small", type=Path, help="a folder of small images")
    parser.add_argument("photos", type=Path, help="photos of at least 1000 x 1200, for the frames")
    parser.add_argument("--frames", type=int, default=120)
    parser.add_argument("--noise", type=float, default=0, help="grain, which makes files larger")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        (small := Path(scratch, "small")).mkdir()
        (large := Path(scratch, "large")).mkdir()
        images = sorted(options.small.rglob("*.jpg"))[: options.frames * BOXES_IN_A_FRAME]
        for number, image in enumerate(images):
            shutil.copy(image, small / f"{number}.jpg")
        boxes = write_frames(
            sorted(options.photos.glob("*.[jJ][pP][gG]")), large, options.frames, options.noise
        )
        size = median(file.stat().st_size for file in large.iterdir()) / 1e6
        rate(large, {})  # Loads the backbone.
        rates = [(rate(small, {}), rate(large, boxes)) for _ in range(options.rounds)]
    for whole, boxed in rates:
        print(f"small images {whole:.1f}/s, boxes {boxed:.1f}/s: {boxed / whole:.0%}")
    print(f"Median {median(b / w for w, b in rates):.0%}, on frames of {size:.1f} MB")


if __name__ == "__main__":
    main()
