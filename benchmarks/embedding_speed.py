"""`fieldmark index` beside the usual PyTorch loop, each timed as a whole command."""

import argparse
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from browser import FIELDMARK
from PIL import Image

BATCHES = (4, 8, 32)
MEGAPIXELS_12 = (4000, 3000)


def usual_loop(folder, batch):
    import timm
    import torch
    from torchvision import transforms

    device = "cuda" if torch.cuda.is_available() else "cpu"
    name = "vit_small_patch14_dinov2.lvd142m"
    model = timm.create_model(name, pretrained=True, num_classes=0, img_size=224).eval().to(device)
    prepare = transforms.Compose(
        [
            transforms.Resize((224, 224), transforms.InterpolationMode.BICUBIC),
            transforms.ToTensor(),
            transforms.Normalize(timm.data.IMAGENET_DEFAULT_MEAN, timm.data.IMAGENET_DEFAULT_STD),
        ]
    )
    files, started = sorted(Path(folder).glob("[!.]*")), time.perf_counter()
    with torch.inference_mode():
        for at in range(0, len(files), batch):
            images = [prepare(Image.open(file).convert("RGB")) for file in files[at : at + batch]]
            model(torch.stack(images).to(device)).cpu()
    print(time.perf_counter() - started)


def as_camera_file(source, out, random):
    """Enlarged, with a sensor's noise, so that it is as costly to decode as a real photograph."""
    pixels = np.asarray(Image.open(source).convert("RGB").resize(MEGAPIXELS_12), dtype=np.int16)
    noisy = pixels + random.integers(-9, 10, (*pixels.shape[:2], 1), dtype=np.int16)
    Image.fromarray(noisy.clip(0, 255).astype(np.uint8)).save(out, quality=92)


def timed(*command):
    started = time.perf_counter()
    output = subprocess.run(command, check=True, capture_output=True).stdout
    return time.perf_counter() - started, output


def compare(title, folder):
    count = len(list(folder.iterdir()))
    ours, _ = timed(FIELDMARK, "index", folder)
    print(f"{title}: {count / ours:.1f} images/s")
    for batch in BATCHES:
        theirs, loop_alone = timed(sys.executable, __file__, folder, "--usual-loop", str(batch))
        print(
            f"  batches of {batch}: {count / theirs:.1f} images/s, {theirs / ours:.2f} x; "
            f"{float(loop_alone) / ours:.2f} x with only its start-up left out",
            flush=True,
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="of class folders with small images")
    parser.add_argument("--small", type=int, default=1000)
    parser.add_argument("--large", type=int, default=200)
    parser.add_argument("--usual-loop", type=int, metavar="BATCH", help="run only the baseline")
    options, random = parser.parse_args(), np.random.default_rng(0)
    if options.usual_loop:
        return usual_loop(options.folder, options.usual_loop)
    files = random.permutation(sorted(options.folder.glob("[!.]*/*")))
    with tempfile.TemporaryDirectory() as scratch:
        warm, small, large = (Path(scratch, name) for name in ("warm", "small", "large"))
        for folder, count in ((warm, 1), (small, options.small), (large, options.large)):
            folder.mkdir()
            for number, file in enumerate(files[:count]):
                if folder == large:
                    as_camera_file(file, folder / f"{number}.jpg", random)
                else:
                    shutil.copyfile(file, folder / f"{number}{file.suffix}")
        # The model is downloaded and compiled once for each computer.
        timed(FIELDMARK, "index", warm)
        compare(f"{options.small:,} small images", small)
        size = np.mean([file.stat().st_size for file in large.iterdir()]) / 1e6
        compare(f"{options.large:,} 12-megapixel JPEGs of {size:.1f} MB", large)
    return None


if __name__ == "__main__":
    main()
