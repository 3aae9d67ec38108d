"""What the drawn samples share."""

from collections.abc import Sequence

import numpy as np

Point = tuple[float, float]


def rounded(outline: Sequence[Point]) -> list[Point]:
    """Round a polygon by cutting its corners three times."""
    points = np.array(outline, dtype=float)
    for _ in range(3):
        following = np.roll(points, -1, axis=0)
        cuts = (0.75 * points + 0.25 * following, 0.25 * points + 0.75 * following)
        points = np.stack(cuts, axis=1).reshape(-1, 2)
    return [(x, y) for x, y in points]
