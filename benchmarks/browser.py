"""Starting the installed app, and Chromium, for the benchmarks that use the screens."""

import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright

FIELDMARK = Path(sys.executable).with_name("fieldmark")


def disguise(class_folders, out):
    """Copy the images under names that give nothing away. Returns each copy's class."""
    files = sorted(Path(class_folders).glob("[!.]*/*"))
    out.mkdir(parents=True, exist_ok=True)
    truth = {}
    for number, file in zip(np.random.default_rng(0).permutation(len(files)), files, strict=True):
        name = f"{number:05}{file.suffix}"
        truth[name] = file.parent.name
        if not (out / name).exists():
            shutil.copyfile(file, out / name)
    return truth


def start_app(folder, port):
    command = [FIELDMARK, "label", folder, "--port", str(port), "--no-browser"]
    app = subprocess.Popen(command, stdout=subprocess.PIPE)
    app.stdout.readline()
    return app


@contextmanager
def chromium_page():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1280, "height": 720})
        page.set_default_timeout(60_000)
        yield page


def current_path(page):
    page.locator("[data-part=viewer][aria-busy=false]:visible").wait_for()
    return page.get_by_test_id("current-image").get_attribute("data-path")
