"""Every command and screen on pools of several sizes, each beside the smallest."""

import json
import shutil
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import large_pool
import numpy as np
import psutil
from browser import FIELDMARK, chromium_page, current_path, start_app
from data_sets import parser_for, print_row
from screens import STOPWATCH, WITNESS, timed

from fieldmark.app import Project
from fieldmark.store.formats.exporting import FORMATS

LABELS = 2000
PORT = 7873


@contextmanager
def stopwatch(results, name):
    started = time.perf_counter()
    yield
    results[name] = time.perf_counter() - started
    print(f"  {name}: {results[name]:.2f} s", flush=True)


@contextmanager
def peak_memory(results, name, process):
    """Of the process and its children together, with shared pages counted once."""
    done, samples = threading.Event(), [0]

    def watch():
        while not done.wait(1):
            with suppress(psutil.Error):
                parent = psutil.Process(process.pid)
                samples.append(sum(p.memory_full_info().pss for p in [parent, *parent.children()]))

    threading.Thread(target=watch, daemon=True).start()
    yield
    done.set()
    results[name] = max(samples) / 1e9


def commands(folder, scratch):
    results = {}

    def run(name, *arguments):
        with stopwatch(results, name):
            subprocess.run([FIELDMARK, *arguments], check=True, stdout=subprocess.DEVNULL)

    with Project.open(folder) as project:
        project.scan()
        paths = np.random.default_rng(0).choice(project.store.cache.readable_items(), LABELS, False)
    rows = "".join(f"{path},{large_pool.true_class(path)},expert\n" for path in paths)
    (scratch / "labels.csv").write_text(f"path,label,source\n{rows}")
    run("--help", "--help")
    run("index, with nothing new", "index", folder)
    run("import", "import", folder, scratch / "labels.csv")
    run("train", "train", folder)
    run("status", "status", folder)
    run("backup", "backup", folder)
    run("report, finding duplicates", "report", folder, scratch / "report.html")
    for name, format in FORMATS.items():
        run(
            f"export {name}", "export", folder, scratch / f"{name}{format.suffix}", "--format", name
        )
    for name in ("csv", "parquet"):
        run(
            f"export {name}, every guess",
            "export",
            folder,
            scratch / f"all.{name}",
            "--include",
            "predicted",
        )
    run("export with a split", "export", folder, scratch / "split.csv", "--split", "8,1,1")
    return results


def screens(folder):
    results = {}
    with chromium_page() as page, Project.open(folder, has_worker=True) as project:
        page.set_default_timeout(300_000)
        with stopwatch(results, "reopen to first image"):
            app = start_app(folder, PORT)
            page.goto(f"http://127.0.0.1:{PORT}")
            current_path(page)
        try:
            with peak_memory(results, "peak memory (GB)", app):
                visit_screens(page, project, results)
        finally:
            app.terminate()
            app.wait()
    return results


def visit_screens(page, project, results):
    version = project.status().model_version
    page.wait_for_timeout(8000)
    page.evaluate(WITNESS)
    page.evaluate(STOPWATCH, ["[data-testid=current-image], .suggestions li:first-child img"])
    for _ in range(100):
        page.keyboard.press("1")
        time.sleep(0.25)
    results["key press, p95"] = np.percentile(page.evaluate("times"), 95) / 1000
    results["key to saved, p95"] = np.percentile(page.evaluate("acknowledged"), 95) / 1000
    with stopwatch(results, "Grid opens"):
        page.get_by_role("tab", name="Grid").click()
        page.locator(".tile").first.wait_for()
    times = timed(page, ".tile img", lambda: page.keyboard.press("Enter"), count=20, pause=1)
    results["grid page, p95"] = np.percentile(times, 95) / 1000
    for screen, sign in (
        ("Confidence", ".by-class"),
        ("Review", ".review"),
        ("Map", "canvas:visible"),
    ):
        # The map would otherwise wait its turn behind a retraining.
        while (
            screen == "Map"
            and project.store.cache.model_info().revision < project.store.log.revision()
        ):
            time.sleep(1)
        with stopwatch(results, f"{screen} opens"):
            page.get_by_role("tab", name=screen).click()
            page.locator(sign).first.wait_for()
    assert project.status().model_version > version


def main():
    parser = parser_for(__doc__)
    parser.add_argument("--work", type=Path, required=True, help="on the same disk as the sets")
    parser.add_argument("--sizes", type=int, nargs="+", default=[6000, 100_000, 1_000_000])
    options, columns = parser.parse_args(), []
    for size in options.sizes:
        folder, scratch = options.work / str(size), options.work / "scratch"
        if not folder.exists():
            large_pool.make(options.folders, folder, size)
        for old in (scratch, folder / ".fieldmark/backups"):
            shutil.rmtree(old, ignore_errors=True)
        for old in folder.glob(".fieldmark/labels.db*"):
            old.unlink()
        with Project.open(folder) as project:
            project.store.cache.note_pool_change()
        scratch.mkdir()
        print(f"{size:,} images", flush=True)
        results = commands(folder, scratch) | screens(folder)
        on_disk = sum(file.stat().st_size for file in (folder / ".fieldmark").rglob("*"))
        columns.append(results | {"on disk, thumbnails too (kB an image)": on_disk / size / 1000})
        print(json.dumps(columns[-1]), flush=True)
    print_row("seconds", *(f"{size:,}" for size in options.sizes))
    for name, smallest in columns[0].items():
        print_row(
            name,
            f"{smallest:.3g}",
            *(f"{c[name]:.3g} ({c[name] / smallest:.1f} x)" for c in columns[1:]),
        )


if __name__ == "__main__":
    main()
