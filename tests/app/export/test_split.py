import csv
import random
import shutil
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st
from torchvision.datasets import ImageFolder

from fieldmark.app import FieldmarkError, Prediction, Project
from fieldmark.store.formats.splitting import lasting_split, split

SHARES = (0.6, 0.2, 0.2)


@given(
    st.lists(st.tuples(st.sampled_from("XYZ"), st.booleans(), st.integers(0, 30))), st.integers()
)
def test_no_group_is_torn_and_only_experts_labels_are_held_out(images, seed):
    rows = [Prediction(str(n), label) for n, (label, _, _) in enumerate(images)]
    testable = {str(n) for n, (_, is_expert, _) in enumerate(images) if is_expert}
    groups = [[str(n) for n, image in enumerate(images) if image[2] == g] for g in range(20)]
    parts = split(rows, groups, testable=testable, shares=SHARES, seed=seed)
    assert testable <= parts.keys()
    assert all(part == "train" for path, part in parts.items() if path not in testable)
    assert all(len({parts[path] for path in group if path in parts}) <= 1 for group in groups)
    assert parts == split(rows[::-1], groups[::-1], testable=testable, shares=SHARES, seed=seed)


@given(st.lists(st.integers(1, 80), min_size=1, max_size=6))
def test_each_class_gets_its_shares(sizes):
    rows = [Prediction(f"{c}-{n}", str(c)) for c, size in enumerate(sizes) for n in range(size)]
    parts = split(rows, [], testable={row.path for row in rows}, shares=SHARES, seed=0)
    counts = Counter((row.label, parts[row.path]) for row in rows)
    for label, size in enumerate(sizes):
        assert counts[str(label), "train"] >= 1
        for name, share in zip(("train", "val", "test"), SHARES, strict=True):
            assert counts[str(label), name] == pytest.approx(share * size, abs=1.5)


@given(st.lists(st.integers(1, 200), min_size=3, max_size=5), st.integers(1, 4), st.integers())
def test_three_sites_fill_three_parts(sizes, classes, seed):
    sites = [[f"{site}/{n}" for n in range(size)] for site, size in enumerate(sizes)]
    rows = [Prediction(path, str(n % classes)) for site in sites for n, path in enumerate(site)]
    testable = {row.path for row in rows}
    parts = split(rows, sites, testable=testable, shares=(0.8, 0.1, 0.1), seed=seed)
    assert set(parts.values()) == {"train", "val", "test"}
    assert all(len({parts[path] for path in site}) == 1 for site in sites)


@pytest.mark.parametrize("sites", [1000, 12])
def test_an_image_stays_in_its_part_as_labels_come(tmp_path, sites):
    lots = random.Random(0)
    rows = [
        Prediction(str(n), lots.choice("XXXYYZ"), source=lots.choice(["expert", "imported"]))
        for n in range(200)
    ]
    before = {}
    for count in range(20, len(rows), 3):
        groups = [[row.path for row in rows[site:count:sites]] for site in range(sites)]
        parts = lasting_split(tmp_path, rows[:count], groups, shares=SHARES, seed=0, group_by=None)
        assert before.items() <= parts.items()
        before = parts
    held = Counter(parts[row.path] for row in rows[:count] if row.source == "expert")
    assert held["train"] / held.total() == pytest.approx(0.6, abs=0.15)


def test_every_part_numbers_the_classes_alike(tmp_path, make_images):
    sizes = {"ant": 1, "bee": 12, "cat": 3, "dog": 2, "elk": 5}
    labels = {f"{name}{n}.png": name for name, size in sizes.items() for n in range(size)}
    imported = "".join(f"{path},elk\n" for path, name in labels.items() if name == "elk")
    (tmp_path / "elk.csv").write_text(f"path,label\n{imported}")
    with Project.open(make_images(tmp_path / "photos", *labels)) as project:
        project.scan()
        project.import_labels(tmp_path / "elk.csv")
        project.label({path: name for path, name in labels.items() if name != "elk"})
        project.export(out := tmp_path / "out", split=(8, 1, 1))
        assert len(project.import_labels(out).unchanged) == len(labels)
    parts = [ImageFolder(out / part) for part in ("train", "val", "test")]
    assert [part.class_to_idx for part in parts] == [{"bee": 0, "cat": 1, "elk": 2}] * 3
    assert sum(map(len, parts)) == 20
    assert ImageFolder(out / "unsplit").classes == ["ant", "dog"]


def test_copies_and_sites_stay_together_in_an_export(project, moths, truth, tmp_path):
    def exported(**options):
        project.export(tmp_path / "out.csv", split=SHARES, overwrite=True, **options)
        rows = csv.DictReader((tmp_path / "out.csv").read_text().splitlines())
        return {row["path"]: row for row in rows}

    originals = list(truth)[:60]
    for path in originals:
        shutil.copy(moths / path, moths / f"copy-{path}")
    project.scan()
    project.label({name: truth[path] for path in originals for name in (path, f"copy-{path}")})
    sites = "".join(f"{path},,site {n % 10}\n" for n, path in enumerate(truth))
    (tmp_path / "sites.csv").write_text(f"path,label,Site\n{sites}")
    project.import_labels(tmp_path / "sites.csv")

    rows = exported(include_predicted=True)
    assert all(rows[path]["split"] == rows[f"copy-{path}"]["split"] for path in originals)
    assert {r["split"] for r in rows.values() if r["source"] == "predicted"} == {"train"}
    assert exported(seed=1) != exported() == exported()
    with pytest.raises(FieldmarkError, match="leave val empty"):
        exported(group_by="folder")
    with pytest.raises(FieldmarkError, match="only: folder, Site"):
        exported(group_by="camera")
    for path in originals:
        (moths / f"copy-{path}").unlink()
    project.editor().undo(), project.editor().undo()
    project.label({path: truth[path] for path in originals})
    project.import_labels(tmp_path / "sites.csv")
    pairs = {(row["Site"], row["split"]) for row in exported(group_by="site").values()}
    assert sorted(Counter(part for _, part in pairs).values()) == [2, 2, 6]
