"""Finding one's way: pages, filters, the address, the map, keys, and every size of screen."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from PIL import Image
from playwright.sync_api import expect


@pytest.fixture
def screen(project, moths, truth, tmp_path, start_app, open_screen):
    known = list(truth.items())[:36]
    rows = [f"{path},{name},plot {place % 12}" for place, (path, name) in enumerate(known)]
    (tmp_path / "in.csv").write_text("\n".join(["path,label,site", *rows]))
    project.import_labels(tmp_path / "in.csv")
    project.train()
    return open_screen(start_app("label", moths))


def test_the_grid_and_the_map_show_where_one_is(screen, project, moths, truth):
    page = screen.page
    screen.go_to("Grid")
    pages = []
    for _ in range(2):
        pages.append(screen.tile_paths())
        screen.tiles.first.click()
        screen.press("Enter")
    expect(screen.part("pageNumber")).to_have_text("Page 3")
    screen.press("Control+z")
    expect(screen.part("pageNumber")).to_have_text("Page 2")
    assert screen.tile_paths() == pages[1]
    expect(screen.part("confirm")).to_contain_text(f"Confirm {len(pages[1]) - 1}")
    screen.press("PageUp")
    assert screen.tile_paths() == pages[0]
    expect(screen.tiles.filter(has_text="✓")).to_have_count(len(pages[0]) - 1)

    page.get_by_label("Show").select_option("Groups to name")
    group = screen.tile_paths()
    screen.tiles.first.click()
    page.keyboard.type("Oddity\n")
    screen.wait_until_saved()
    assert [path for path, name in project.labels().items() if name == "Oddity"] == group[:1]

    screen.tiles.nth(1).click()
    screen.press("Alt+m")
    page.reload()
    page.get_by_role("button", name=f"Like {group[1]}").click()
    expect(screen.part("question")).to_contain_text("Are these")

    page.get_by_label("Show").select_option("Everything")
    expect(screen.part("pageNumber")).to_have_text("Page 1 of 4")
    page.get_by_label("Imported column").select_option("site")
    values = page.get_by_label("Value", exact=True)
    expect(values.locator("option")).to_have_text(["Any value", *(f"plot {n}" for n in range(12))])
    values.select_option("plot 10")
    page.reload()
    assert {*screen.tile_paths()} == {*list(truth)[10:36:12]}

    def open_what_the_map_shows(*keys):
        screen.go_to("Map")
        expect(screen.part("canvas")).to_be_visible()
        screen.press(*keys, "Enter")
        return screen.tile_paths()

    zoomed = open_what_the_map_shows("+")
    assert open_what_the_map_shows(*["Shift+ArrowLeft"] * 6) != zoomed
    screen.go_to("Map")
    screen.part("whole").click()
    Image.open(moths / group[0]).rotate(90).save(moths / "late.jpg")
    with page.expect_response(lambda r: "/map" in r.url and "late.jpg" in r.text(), timeout=60_000):
        pass
    expect(screen.part("stale")).to_have_count(0)
    open_what_the_map_shows()
    page.reload()
    expect(page.get_by_role("button", name="Only 181 chosen images")).to_be_visible()


def test_keys_and_the_look_of_every_screen(screen, project, truth):
    page, name = screen.page, next(iter(truth.values()))
    screen.current()
    screen.press("Alt+k")
    page.get_by_label("Alt+3").select_option(name)
    screen.press("Escape")
    page.reload()
    given = [screen.answer("Alt+3"), screen.answer("Shift+Enter", typed=name.lower())]
    path = screen.current()
    screen.press("/", "2", "Enter", "Escape")
    screen.wait_until_saved()
    assert [project.labels().get(path) for path in (*given, path)] == [name, name, None]

    screen.press(".", ">")
    screen.answer("1")
    expect(screen.image).to_have_css("filter", "brightness(1.25) contrast(1.25)")
    screen.part("exposure").click()
    expect(screen.image).to_have_css("filter", "none")

    signs = {
        "Label": ".choice",
        "Grid": ".tile",
        "Map": ".plot",
        "Confidence": ".by-class",
        "Review": ".review",
        "Data": ".class-table",
    }
    for title, sign in signs.items():
        screen.go_to(title)
        expect(page.locator(sign).first).to_be_visible()
        for width, is_dark in ((390, False), (820, True), (1280, False)):
            page.set_viewport_size({"width": width, "height": 900})
            page.evaluate("isDark => document.body.classList.toggle('dark', isDark)", is_dark)
            page.wait_for_timeout(300)
            expect(page.get_by_role("tab")).to_have_count(6)
            assert page.evaluate("document.documentElement.scrollWidth") <= width, title
            if width > 390:
                found = Axe().run(page).response["violations"]
                assert [v for v in found if v["impact"] in ("serious", "critical")] == [], title
    page.reload()
    expect(page.locator(".class-table")).to_be_visible()
