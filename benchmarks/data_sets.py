"""Opening the benchmark sets, which the command line names as folders."""

import argparse
import csv
from contextlib import contextmanager
from pathlib import Path

from fieldmark.app import Project
from fieldmark.app.simulation import hidden_truth
from fieldmark.store.boxes import Box, item_name


def parser_for(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("folders", type=Path, nargs="+", help="see docs/benchmarks.md")
    parser.add_argument("--seeds", type=int, default=3)
    return parser


@contextmanager
def prepared(folder):
    """The indexed project, second views included, and each item's true class."""
    table, truth = folder / "truth.csv", None
    with Project.open(folder / "images" if table.exists() else folder) as project:
        project.scan()
        if table.exists():
            rows = csv.DictReader(table.read_text("utf-8").splitlines())
            truth = {row["path"]: row["label"] for row in rows}
        elif (folder / "data.yaml").exists():
            truth = add_yolo_boxes(project, folder)
        project.index()
        project.study()
        yield project, truth or hidden_truth(project)


def add_yolo_boxes(project, folder):
    """Without their classes, which are returned."""
    truth, boxes = {}, {}
    for path in project.store.cache.files():
        lines = (folder / path.replace("images/", "labels/")).with_suffix(".txt").read_text()
        for number, *sides in map(str.split, lines.splitlines()):
            x, y, width, height = map(float, sides)
            if width and height:
                box = Box.within_image(x - width / 2, y - height / 2, width, height)
                boxes.setdefault(path, []).append(box)
                truth[item_name(path, box)] = f"class {number}"
    if not project.store.state.boxes():
        project.editor().add_boxes(boxes)
    return truth


def print_row(*cells):
    print(
        "|",
        " | ".join(f"{c:.1f}" if isinstance(c, float) else str(c) for c in cells),
        "|",
        flush=True,
    )
