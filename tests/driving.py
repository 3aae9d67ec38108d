"""The real app in a real Chromium."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=60_000)


class App:
    def __init__(self, *arguments, env=None):
        self.command = [Path(sys.executable).with_name("fieldmark"), *map(str, arguments)]
        self.env = os.environ | (env or {})
        self.port = None
        self.start()

    def start(self):
        port = ["--port", self.port] if self.port else []
        self.process = subprocess.Popen(
            [*self.command, "--no-browser", *port], stdout=subprocess.PIPE, text=True, env=self.env
        )
        announcement = next(line for line in self.process.stdout if "http://" in line)
        self.url = next(word for word in announcement.split() if word.startswith("http://"))
        self.port = self.url.rpartition(":")[2]

    def workers(self):
        children = psutil.Process(self.process.pid).children()
        return [child for child in children if child.status() != psutil.STATUS_ZOMBIE]

    def kill(self):
        self.process.kill()
        self.process.communicate()


class Screen:
    def __init__(self, page):
        self.page = page
        self.image = page.get_by_test_id("current-image")
        self.suggestions = page.locator("[data-part=suggestions] .name")
        self.tiles = page.locator(".tile")

    def part(self, name):
        return self.page.locator(f"[data-part={name}]:visible")

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def wait_until_seen(self, part):
        """Answers count only once what they are about has been on show."""
        self.page.wait_for_selector(f"[data-part={part}][aria-busy=false]", timeout=60_000)

    def current(self):
        expect(self.image).to_be_visible()
        self.wait_until_seen("viewer")
        return self.image.get_attribute("data-path")

    def answer(self, *keys, typed=""):
        """Answer for the image on show, wait for the next, and return the path answered."""
        path = self.current()
        self.page.keyboard.type(typed)
        self.press(*keys)
        expect(self.image).not_to_have_attribute("data-path", path)
        return path

    def name(self, label):
        return self.answer("Enter", typed=label)

    def wait_until_saved(self):
        expect(self.page.get_by_test_id("saved")).to_have_text("✓ Saved")

    def go_to(self, screen):
        self.page.get_by_role("tab", name=screen).click()

    def tile_paths(self):
        expect(self.tiles.first).to_be_visible()
        self.wait_until_seen("tiles")
        return self.page.locator(".tile img").evaluate_all("images => images.map(i => i.alt)")


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        system_chromium = shutil.which("chromium") or shutil.which("chromium-browser")
        yield playwright.chromium.launch(executable_path=system_chromium)


@pytest.fixture
def start_app():
    apps = []

    def start(*arguments, **options):
        apps.append(App(*arguments, **options))
        return apps[-1]

    yield start
    for app in apps:
        if app.process.poll() is None:
            app.kill()


@pytest.fixture
def open_screen(browser):
    """Opens the app. Afterwards, no script may have failed and no other host been called."""
    contexts, errors, foreign = [], [], []

    def open_(app, **options):
        contexts.append(browser.new_context(viewport={"width": 1280, "height": 720}, **options))
        page = contexts[-1].new_page()
        own = (app.url, "data:", "blob:")
        page.on("pageerror", lambda error: errors.append(error.message))
        page.on("request", lambda r: r.url.startswith(own) or foreign.append(r.url))
        page.on("dialog", lambda dialog: dialog.accept())
        page.goto(app.url, timeout=60_000)
        return Screen(page)

    yield open_
    for context in contexts:
        context.close()
    assert (errors, foreign) == ([], [])
