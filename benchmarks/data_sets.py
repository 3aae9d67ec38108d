"""Opening the benchmark sets, which the command line names as folders of class folders."""

import argparse
from contextlib import contextmanager
from pathlib import Path

from fieldmark.app import Project
from fieldmark.app.simulation import hidden_truth


def parser_for(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("folders", type=Path, nargs="+", help="each with one subfolder a class")
    parser.add_argument("--seeds", type=int, default=3)
    return parser


@contextmanager
def prepared(folder):
    """The indexed project, second views included, and each image's true class."""
    with Project.open(folder) as project:
        project.index()
        project.study()
        yield project, hidden_truth(project)


def print_row(*cells):
    print(
        "|",
        " | ".join(f"{c:.1f}" if isinstance(c, float) else str(c) for c in cells),
        "|",
        flush=True,
    )
