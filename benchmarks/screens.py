"""How fast the screens answer in Chromium while the worker retrains, beside a stock gr.Gallery.

Run labelling_session.py first, with the same scratch folder. This adds labels to that project.
With --trail or --aquarium, it times Label with a filmstrip or with boxes instead.
"""

import argparse
import shutil
import time
from contextlib import contextmanager
from pathlib import Path

import field_sets
import gradio as gr
import numpy as np
from browser import chromium_page, current_path, start_app

from fieldmark.app import Project

STOPWATCH, WITNESS = (
    Path(__file__).with_name(name).read_text() for name in ("stopwatch.js", "witness.js")
)

CARD = "[data-testid=current-image], .suggestions li:first-child img, .strip img, .frame img"


def report(name, times):
    median, p95 = np.percentile(times, (50, 95))
    print(f"{name:44} median {median:5.0f} ms   p95 {p95:5.0f} ms   n={len(times)}", flush=True)
    return p95


def timed(page, watched, act, *, count, pause):
    page.evaluate(STOPWATCH, [watched])
    for done in range(count):
        time.sleep(pause)
        act()
        page.wait_for_function(f"times.length > {done}", polling=100)
    return page.evaluate("times")


def press_ones(page, project, *, count, pace):
    """A key is lost if it comes before its card is painted."""
    current_path(page)
    page.wait_for_timeout(15_000)
    before = project.labels()
    page.evaluate(WITNESS)
    page.evaluate(STOPWATCH, [CARD])
    started = time.monotonic()
    for press in range(count):
        time.sleep(max(started + press / pace - time.monotonic(), 0))
        page.keyboard.press("1")
    took = time.monotonic() - started
    page.get_by_text("✓ Saved").wait_for()
    report("key to next image and suggestions", page.evaluate("times"))
    report("key to label acknowledged", page.evaluate("acknowledged"))
    given = project.labels().items() - before.items()
    as_shown = given & page.evaluate("shown").items()
    lost = count - len({project.store.state.decisions([item])[item].action for item, _ in given})
    print(
        f"{count} keys in {took:.0f} s, {lost} lost: {len(given)} labels, {len(as_shown)} as shown"
    )


def label_screen(page, project):
    press_ones(page, project, count=600, pace=10)
    times = []
    for _ in range(20):
        times += timed(
            page, "[data-part=saliency]", lambda: page.keyboard.press("Alt+w"), count=1, pause=0.3
        )
        page.keyboard.press("1")
    report("saliency overlay", times)


def grid_screen(page):
    page.get_by_role("tab", name="Grid").click()
    page.locator(".tile").first.wait_for()
    sizes = []

    def confirm():
        sizes.append(page.locator(".tile").count())
        page.keyboard.press("Enter")

    times = timed(page, ".tile img", confirm, count=40, pause=1)
    return report(f"confirm to next page ({np.mean(sizes):.0f} images a page)", times)


def stock_gallery(page, project, folder, port):
    files = iter(sorted(folder.glob("*.*g")) * 10)
    path, label = next(iter(project.labels().items()))

    def next_page():
        project.label({path: label})  # Keeps the worker retraining, as in the grid.
        return [str(next(files)) for _ in range(48)]

    with gr.Blocks(analytics_enabled=False) as demo:
        gr.Button("Confirm").click(next_page, outputs=gr.Gallery(columns=10, height=600))
    demo.launch(server_port=port, allowed_paths=[str(folder)], prevent_thread_lock=True, quiet=True)
    page.goto(f"http://127.0.0.1:{port}")
    times = timed(page, ".grid-container img", page.get_by_text("Confirm").click, count=21, pause=1)
    return report("the same with a stock gr.Gallery", times[1:])


def field_work(options):
    work, folders = options.work.resolve(), {}
    if options.trail:
        folders["a filmstrip"] = field_sets.with_bursts(options.trail, work / "bursts")
    if options.aquarium:
        for name, is_large in (("boxes", False), ("boxes in 12 megapixels", True)):
            folders[name] = field_sets.with_boxes(options.aquarium, work / name, is_large=is_large)
    for name, folder in folders.items():
        print(f"Label with {name}", flush=True)
        shutil.rmtree(work / "copy", ignore_errors=True)
        with running(shutil.copytree(folder, work / "copy"), options.port) as (page, project):
            press_ones(page, project, count=100, pace=options.pace)


@contextmanager
def running(folder, port):
    app = start_app(folder, port)
    try:
        with Project.open(folder, create=False) as project, chromium_page() as page:
            page.goto(f"http://127.0.0.1:{port}")
            yield page, project
    finally:
        app.terminate()
        app.wait()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--port", type=int, default=7871)
    parser.add_argument("--trail", type=Path, help="a folder with images/ and truth.csv")
    parser.add_argument("--aquarium", type=Path, help="a YOLO set with train/ and test/")
    parser.add_argument("--pace", type=float, default=3, help="keys a second, for those two")
    options = parser.parse_args()
    if options.trail or options.aquarium:
        field_work(options)
        return
    folder = options.work.resolve() / "images"
    with running(folder, options.port) as (page, project):
        first = project.status().model_version
        label_screen(page, project)
        ours = grid_screen(page)
        print(f"The worker published {project.status().model_version - first} models meanwhile")
        stock = stock_gallery(page, project, folder, options.port + 1)
        print(f"The grid is {stock / ours:.1f} times as fast at p95")


if __name__ == "__main__":
    main()
