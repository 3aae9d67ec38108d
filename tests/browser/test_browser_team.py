"""Several experts on one server, and who is kept out."""

import pytest
from playwright.sync_api import expect


def test_experts_get_their_own_images_and_second_opinions(
    project, moths, fieldmark, start_app, open_screen, browser
):
    logins = [
        {"username": name, "password": fieldmark("user", moths, name).stdout.split()[-1]}
        for name in ("first", "second")
    ]
    app = start_app("label", moths, "--host", "0.0.0.0")
    first, second = (open_screen(app, http_credentials=login) for login in logins)
    given = [(first.name("Moth"), second.name("Moth")) for _ in range(10)]
    assert len({path for pair in given for path in pair}) == 20
    for screen in (first, second):
        screen.wait_until_saved()
    signed = {
        path: decision.annotator for path, decision in project.store.state.decisions().items()
    }
    assert all((signed[a], signed[b]) == ("first", "second") for a, b in given)

    first.current()
    first.press("Alt+o")
    doubted = first.name("Hawk")
    first.wait_until_saved()
    second.page.reload()
    expect(second.part("notices")).to_contain_text("first asks for your opinion")
    assert second.name("Tiger") == doubted
    second.wait_until_saved()
    assert project.store.state.decisions()[doubted].dissent == ("first", "expert", "Hawk")

    first.go_to("Grid")
    theirs = first.tile_paths()
    second.go_to("Grid")
    assert not {*theirs} & {*second.tile_paths()}
    first.page.get_by_label("Show").select_option("Experts disagree")
    expect(first.tiles).to_have_count(1)

    image = f"/api/images/{project.store.cache.file(doubted).hash}/small"
    stranger = browser.new_context().request
    guesser = browser.new_context(http_credentials=logins[0] | {"password": "guess"}).request
    for route in ("/", "/config", "/api/overview", "/scripts/label.js", "/gradio_api/info", image):
        assert first.page.request.get(app.url + route).status == 200
        assert stranger.get(app.url + route).status == 401
        assert guesser.get(app.url + route).status == 401
    fieldmark("user", moths, "first", "--remove")
    assert first.page.request.get(app.url + image).status == 401


def test_a_shared_address_needs_users(fieldmark, moths):
    result = fieldmark("label", moths, "--host", "0.0.0.0", "--no-browser")
    assert result.returncode == 1
    assert "fieldmark user" in result.stderr


@pytest.fixture
def client(small):
    from fastapi.testclient import TestClient

    from fieldmark.app.web.server import create_server

    return TestClient(create_server(small, login=False), base_url="http://127.0.0.1:7860")


def test_other_sites_and_names_are_refused(client, small):
    assert client.get("/api/overview").status_code == 200
    for headers in (
        {"host": "elsewhere.example"},
        {"origin": "http://elsewhere.example"},
        {"origin": "http://127.0.0.1:9000"},
        {"origin": "null"},
        {"sec-fetch-site": "cross-site"},
    ):
        assert client.get("/api/overview", headers=headers).status_code == 403
    for file in (small.store.directory / "labels.db", small.store.folder.root / "a.jpg"):
        assert client.get(f"/gradio_api/file={file}").status_code == 403
    assert client.get("/api/images/a.jpg/small").status_code == 404


def test_answers_for_another_project_are_not_taken(client, small):
    action = {"key": "k", "kind": "label", "labels": {"a.jpg": "Moth"}}
    delivery = {"annotator": client.get("/api/overview").json()["annotator"], "actions": [action]}
    assert client.post("/api/actions", json=delivery | {"project": "other"}).status_code == 503
    assert small.labels() == {}
    assert client.post("/api/actions", json=delivery | {"project": small.store.id}).json() == {
        "k": {}
    }
    assert small.labels() == {"a.jpg": "Moth"}
