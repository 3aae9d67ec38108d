"""Two OpenMP runtimes in one process abort it on macOS. Each of these libraries brings its own."""

import subprocess
import sys

import pytest

PROGRAM = """
import sys
from fieldmark.app import Project
from fieldmark.app.jobs.worker import Worker
project = Project.open(sys.argv[1], has_worker=sys.argv[2] != "torch")
{}
print(*{{"faiss", "sklearn", "torch"}} & {{*sys.modules}} or ["none"])
"""
SUGGESTING = (
    "project.label({project.next()[0]: 'New'}); assert project.suggestions(project.next()[0])"
)


@pytest.mark.parametrize(
    ("work", "loaded"),
    [
        (f"import fieldmark.app.web.server; {SUGGESTING}", "none"),
        ("project.store.jobs.want('the map'); Worker(project.store).run('the map')", "sklearn"),
        (
            f"project.train(); {SUGGESTING}; project.duplicates();"
            "import fieldmark.app.tuning.procedure",
            "torch",
        ),
    ],
    ids=["the server", "the map", "a script"],
)
def test_no_process_loads_two(taught, work, loaded):
    command = [sys.executable, "-c", PROGRAM.format(work), taught.store.folder.root, loaded]
    assert subprocess.check_output(command, text=True, timeout=200).strip() == loaded
