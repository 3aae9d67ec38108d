"""SIGKILLs at random moments of labelling, indexing, training, import and export."""

import argparse
import itertools
import multiprocessing
import random
import sqlite3
import tempfile
import time
from collections import Counter
from contextlib import closing, suppress
from pathlib import Path

from fieldmark.app import Project
from fieldmark.app.demo import write_sample
from fieldmark.store.formats.tables import read_table

PRELOADED = [
    "fieldmark.app.model.retraining",
    "fieldmark.app.embedding.indexing",
    "fieldmark.app.export.data_sets",
]
EXPERTS_IMAGES = 60


def labelling(project, paths, scratch, tell):
    for number in itertools.count():
        path, label = random.choice(paths[:EXPERTS_IMAGES]), f"class {random.randrange(9)}"
        tell(("trying", path, label))
        project.label({path: label})
        tell(("saved", path, label))
        if number % 20 == 0:
            project.store.keep_backups_fresh()


def indexing(project, paths, scratch, tell):
    while True:
        for path in random.sample(paths, 8):
            # Bytes after the end of a JPEG make new content of the same picture.
            with (project.store.folder.root / path).open("ab") as file:
                file.write(random.randbytes(4))
        project.index()


def training(project, paths, scratch, tell):
    while True:
        project.train()


def importing(project, paths, scratch, tell):
    while True:
        label = f"batch {random.randrange(10**9)}"
        rows = "".join(f"{path},{label}\n" for path in paths[EXPERTS_IMAGES:])
        (scratch / "in.csv").write_text(f"path,label\n{rows}")
        project.import_labels(scratch / "in.csv")


def exporting(project, paths, scratch, tell):
    for name in itertools.cycle(["out", "out.csv", "out.xlsx"]):
        project.export(scratch / name, overwrite=True)


ACTIVITIES = (labelling, indexing, training, importing, exporting)


def victim(activity, folder, scratch, pipe):
    random.seed()
    with Project.open(folder) as project:
        paths = project.store.cache.readable_items()
        pipe.send(("started", None, None))
        activity(project, paths, scratch, pipe.send)


def kill_during(activity, folder, scratch, seconds):
    """Returns what the victim said before it died."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(PRELOADED)
    ours, theirs = context.Pipe(duplex=False)
    process = context.Process(target=victim, args=(activity, folder, scratch, theirs))
    process.start()
    theirs.close()
    said, deadline = [ours.recv()], time.monotonic() + seconds
    while (left := deadline - time.monotonic()) > 0:
        if ours.poll(left):
            said.append(ours.recv())
    process.kill()
    process.join()
    assert process.exitcode == -9
    with suppress(EOFError):
        while True:
            said.append(ours.recv())
    return said


def check(folder, scratch, saved, in_flight):
    """Returns the labels, which hold every saved one and the whole of an import or none of it."""
    with Project.open(folder, create=False) as project:
        labels, paths = project.labels(), project.store.cache.readable_items()
        for path, label in saved.items():
            assert labels[path] in (label, in_flight.get(path)), f"{path} lost its label"
        assert len({labels.get(path) for path in paths[EXPERTS_IMAGES:]}) == 1
        with closing(sqlite3.connect(project.store.directory / "cache.db")) as cache:
            assert cache.execute("PRAGMA integrity_check").fetchone() == ("ok",)
    for table in (scratch / "out.csv", scratch / "out.xlsx", scratch / "out/fieldmark-export.csv"):
        if table.exists():
            assert len(list(read_table(table))) == len(labels)
    if (scratch / "out").exists():
        assert len(list((scratch / "out").glob("*/*"))) == len(labels)
    return labels


def run(folder, kills, seed=0):
    """`folder` is indexed. Counts the kills in each activity, and the labels acknowledged."""
    moments, counts = random.Random(seed), Counter()
    with Project.open(folder) as project:
        paths = project.store.cache.readable_items()
        project.label(saved := dict.fromkeys(paths[:EXPERTS_IMAGES], "class 0"))
    for activity in itertools.islice(itertools.cycle(ACTIVITIES), kills):
        with tempfile.TemporaryDirectory() as scratch:
            longest = 1.5 if activity in (indexing, training) else 0.6
            said = kill_during(activity, folder, Path(scratch), moments.uniform(0, longest))
            saved |= {path: label for kind, path, label in said if kind == "saved"}
            in_flight = {path: label for kind, path, label in said[-1:] if kind == "trying"}
            labels = check(folder, Path(scratch), saved, in_flight)
        saved = {path: labels[path] for path in saved}
        counts.update({activity.__name__: 1, "labels": sum(s[0] == "saved" for s in said)})
    with Project.open(folder) as project:
        project.index()
        project.train()
        assert all(prediction.label for prediction in project.predictions()[:EXPERTS_IMAGES])
    return counts


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    with tempfile.TemporaryDirectory() as work:
        write_sample(Path(work, "moths"), 180)
        with Project.open(Path(work, "moths")) as sample:
            sample.index()
        print("Nothing was lost:", dict(run(Path(work, "moths"), parser.parse_args().kills)))
