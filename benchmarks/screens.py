"""How fast the screens answer in Chromium while the worker retrains, beside a stock gr.Gallery.

Run labelling_session.py first, with the same scratch folder. This adds labels to that project.
"""

import argparse
import time
from pathlib import Path

import gradio as gr
import numpy as np
from browser import chromium_page, current_path, start_app

from fieldmark.app import Project

STOPWATCH, WITNESS = (
    Path(__file__).with_name(name).read_text() for name in ("stopwatch.js", "witness.js")
)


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


def label_screen(page, project):
    current_path(page)
    page.wait_for_timeout(15_000)
    before = project.labels()
    page.evaluate(WITNESS)
    page.evaluate(STOPWATCH, ["[data-testid=current-image], .suggestions li:first-child img"])
    started = time.monotonic()
    for press in range(600):
        time.sleep(max(started + press / 10 - time.monotonic(), 0))
        page.keyboard.press("1")
    took = time.monotonic() - started
    page.get_by_text("✓ Saved").wait_for()
    report("key to next image and suggestions", page.evaluate("times"))
    report("key to label acknowledged", page.evaluate("acknowledged"))
    given = project.labels().items() - before.items()
    as_shown = given & page.evaluate("shown").items()
    print(f"600 keys in {took:.0f} s: {len(given)} labels, {len(as_shown)} as shown")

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


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--port", type=int, default=7871)
    options = parser.parse_args()
    folder = options.work.resolve() / "images"
    app = start_app(folder, options.port)
    try:
        with Project.open(folder, create=False) as project, chromium_page() as page:
            first = project.status().model_version
            page.goto(f"http://127.0.0.1:{options.port}")
            label_screen(page, project)
            ours = grid_screen(page)
            print(f"The worker published {project.status().model_version - first} models meanwhile")
            stock = stock_gallery(page, project, folder, options.port + 1)
            print(f"The grid is {stock / ours:.1f} times as fast at p95")
    finally:
        app.terminate()


if __name__ == "__main__":
    main()
