"""A second view of an image: the same specimen, turned, mirrored and cropped."""

import numpy as np
from PIL import Image

SMALLEST_CROP = 0.7


def second_view(image: Image.Image, random: np.random.Generator) -> Image.Image:
    size = np.array(image.size)
    kept = np.ceil(size * random.uniform(SMALLEST_CROP, 1, 2)).astype(int)
    left, top = random.integers(size - kept + 1).tolist()
    cropped = image.crop((left, top, left + int(kept[0]), top + int(kept[1])))
    return cropped.transpose(Image.Transpose(int(random.integers(len(Image.Transpose)))))
