"""A simulated expert labels in the browser, the app is killed, and the export is scored."""

import argparse
import csv
import subprocess
import time
from pathlib import Path

from browser import FIELDMARK, chromium_page, current_path, disguise, start_app

from fieldmark.app import Project


def answer(page, truth):
    path = current_path(page)
    offered = page.locator("[data-part=suggestions] .name").all_text_contents()
    if truth[path] in offered:
        page.keyboard.press(str(offered.index(truth[path]) + 1))
    else:
        page.keyboard.type(truth[path])
        page.keyboard.press("Shift+Enter")
    page.locator(f'[data-testid=current-image]:not([data-path="{path}"])').wait_for()
    page.get_by_text("✓ Saved").wait_for()
    return path


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("class_folders", type=Path)
    parser.add_argument("work", type=Path, help="a scratch folder")
    parser.add_argument("--labels", type=int, default=300)
    parser.add_argument("--pace", type=float, default=0.5, help="seconds of thought for each label")
    parser.add_argument("--port", type=int, default=7871)
    options = parser.parse_args()
    folder, out = options.work / "images", options.work / "export.csv"
    truth = disguise(options.class_folders, folder)
    subprocess.run([FIELDMARK, "index", folder], check=True)

    saved = []
    with chromium_page() as page:
        for goal in (options.labels // 2, options.labels):
            app = start_app(folder, options.port)
            try:
                page.goto(f"http://127.0.0.1:{options.port}")
                while len(saved) < goal:
                    time.sleep(options.pace)
                    saved.append(answer(page, truth))
            finally:
                app.kill()
                app.wait()
            with Project.open(folder) as project:
                kept = project.labels().items() & {(path, truth[path]) for path in saved}
            print(f"Killed after {len(saved)} saved labels: {len(kept)} are in the project")

    export = [FIELDMARK, "export", folder, out, "--include", "predicted", "--overwrite"]
    subprocess.run(export, check=True)
    with out.open(encoding="utf-8") as file:
        right = sum(truth[row["path"]] == row["label"] for row in csv.DictReader(file))
    print(f"{right / len(truth):.1%} of {len(truth):,} images are right")


if __name__ == "__main__":
    main()
