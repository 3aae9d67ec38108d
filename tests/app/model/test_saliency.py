"""On drawn moths the deciding mark's place is known: it is where two drawings differ."""

import numpy as np
from PIL import Image, ImageChops, ImageFilter

from fieldmark.assets.moths import Species, draw_specimen

MOTH = Species("Eyed", "Redspot")
RIVALS = (Species("Eyed", "Plainwing"), Species("Barred", "Redspot"))


def cells_where(pixels):
    """The 16 by 16 cells that touch these pixels."""
    grown = Image.fromarray(pixels.astype(np.uint8) * 255).filter(ImageFilter.MaxFilter(9))
    return np.asarray(grown.resize((16, 16), Image.Resampling.BOX)) > 10


def test_the_overlay_lights_the_mark_that_tells_two_classes_apart(project, moths, truth):
    marks = {}
    for seed in range(6):
        moth = draw_specimen(MOTH, np.random.default_rng(seed))
        moth.save(moths / f"{seed}.png")
        red, green, _ = np.asarray(moth, dtype=float).transpose(2, 0, 1)
        barred = draw_specimen(RIVALS[1], np.random.default_rng(seed))
        forewing = np.asarray(ImageChops.difference(moth, barred).convert("L")) > 40
        marks[f"{seed}.png"] = (cells_where(red - green > 90), cells_where(forewing))
    project.index()
    project.label(dict(list(truth.items())[:80]))
    project.train()

    for rival, other in ((0, 1), (1, 0)):
        hits = []
        for path, places in marks.items():
            weights = project.saliency(path, MOTH.name, rather_than=RIVALS[rival].name)
            assert places[rival].mean() < 0.2
            assert weights[places[rival]].mean() > 2 * weights[~places[rival]].mean()
            hits.append(
                places[rival].flat[weights.argmax()] and not places[other].flat[weights.argmax()]
            )
        assert sum(hits) >= 5

    for path, (spots, forewing) in marks.items():
        weights = project.saliency(path, MOTH.name)
        assert weights[spots | forewing].mean() > 2 * weights[~(spots | forewing)].mean()
