"""Confidence: how sure is the model of each class?"""

from collections import defaultdict

import numpy as np

from fieldmark.app.project import Project
from fieldmark.app.screens.parts import live, render

DOUBTFUL_BELOW = 0.5


def build(project: Project) -> None:
    view = live()
    view.input(
        lambda: _table(project),
        outputs=view,
        show_progress="hidden",
        trigger_mode="always_last",
    )


def _table(project: Project) -> str:
    advice, state = project.advice(), project.state()
    confidences = defaultdict(list)
    for label, probability in advice.guesses.values() if advice else ():
        confidences[label].append(probability)
    rows = []
    for name in state.classes:
        values = np.array(confidences[name])
        rows.append(
            {
                "name": name,
                "labelled": state.counts[name],
                "predicted": len(values),
                "spread": np.histogram(values, bins=10, range=(0, 1))[0].tolist(),
                "median": round(100 * np.median(values)) if len(values) else None,
                "doubtful": int((values < DOUBTFUL_BELOW).sum()),
            }
        )
    rows.sort(key=lambda row: (row["median"] is None, row["median"], row["name"]))
    return render("confidence", rows=rows)
