"""One label with its undo, with few labels stored and with many, through each way in."""

import shutil
import time
from pathlib import Path

import large_pool
import numpy as np
from data_sets import parser_for, print_row
from fastapi.testclient import TestClient

from fieldmark.app import Project
from fieldmark.app.web.server import create_server

UNLABELLED = 1000
ROUNDS = 200


def median_ms(act, paths):
    times = []
    for path in paths:
        started = time.perf_counter()
        act(path)
        times.append(time.perf_counter() - started)
    return 1000 * float(np.median(times))


def measure(project, paths):
    client = TestClient(create_server(project, login=False), base_url="http://127.0.0.1")
    editor, who = project.editor(), client.get("/api/overview").json()

    def in_python(path):
        editor.label({path: large_pool.true_class(path)})
        assert editor.undo()

    def post(**action):
        actions = [action | {"key": str(time.time_ns())}]
        sent = {"project": who["project"], "annotator": who["annotator"], "actions": actions}
        assert "refused" not in client.post("/api/actions", json=sent).raise_for_status().text

    def from_a_screen(path):
        post(kind="label", labels={path: large_pool.true_class(path)})
        post(kind="undo")

    def with_new_suggestions(path):
        from_a_screen(path)
        assert client.post("/api/cards", json={"waiting": [path], "held": [], "more": 0}).json()

    ways = (in_python, from_a_screen, with_new_suggestions)
    return {way.__name__.replace("_", " "): median_ms(way, paths) for way in ways}


def main():
    parser = parser_for(__doc__)
    parser.add_argument("--work", type=Path, required=True, help="on the same disk as the sets")
    parser.add_argument("--labels", type=int, nargs=2, default=[200, 200_000])
    options, columns = parser.parse_args(), []
    for count in options.labels:
        shutil.rmtree(folder := options.work / str(count), ignore_errors=True)
        large_pool.make(options.folders, folder, count + UNLABELLED)
        with Project.open(folder) as project:
            project.scan()
            paths = project.store.cache.readable_items()
            project.label({path: large_pool.true_class(path) for path in paths[:count]})
            project.train()
            columns.append(measure(project, paths[-ROUNDS:]))
    print_row("median, ms", *(f"{count:,} labels" for count in options.labels), "ratio")
    for name, few in columns[0].items():
        print_row(name, f"{few:.2f}", f"{columns[1][name]:.2f}", columns[1][name] / few)


if __name__ == "__main__":
    main()
