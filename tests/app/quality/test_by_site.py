"""Confidence by site."""

from fieldmark.app.quality.pages import confidence_page
from fieldmark.app.quality.site_figures import real_sites, site_figures
from fieldmark.app.screens.browsing import Filters, next_page


def test_the_site_where_guesses_fail_comes_first(taught, truth, tmp_path):
    assert "Sites" not in confidence_page(taught.live.advice(), is_live=True)
    site_of = {path: "<new>" if number % 3 else "old" for number, path in enumerate(truth)}
    rows = "".join(f"{path},{site}\n" for path, site in site_of.items())
    (tmp_path / "sites.csv").write_text(f"path,Station\n{rows}")
    taught.import_labels(tmp_path / "sites.csv")
    guesses = {p.path: p.label for p in taught.predictions() if p.source == "predicted"}
    sample = taught.audit(30)
    taught.label({p: guesses[p] if site_of[p] == "old" else "Stranger" for p in sample})

    advice = taught.live.advice()
    new, old = site_figures(advice)
    assert (new.name, new.labelled + new.predicted, old.labelled + old.predicted) == (
        "<new>",
        120,
        60,
    )
    assert new.accuracy.checked == sum(site_of[path] == "<new>" for path in sample)
    assert 0 == new.accuracy.estimate < new.accuracy.high < old.accuracy.low < old.accuracy.estimate
    assert "<th>&lt;new&gt;</th>" in confidence_page(advice, is_live=False)
    found = next_page(advice, Filters("labelled", site="old"), without=())
    assert ({site_of[path] for path in found.paths}, found.matching) == ({"old"}, old.labelled)


def test_subfolders_are_sites_only_where_cameras_filled_them(small):
    root = small.store.folder.root
    assert not real_sites(small.store)
    (root / "deployments.csv").write_text("site,folder\nN,north\n")
    assert real_sites(small.store) == {"north/b.jpg": "N"}
    (root / "deployments.csv").write_text("Something else\n")
    (root / "north" / "DCIM").mkdir()
    (root / "north" / "b.jpg").rename(root / "north" / "DCIM" / "b.jpg")
    small.scan()
    assert set(real_sites(small.store).values()) == {"photos", "north", "south"}
