"""Events, Camtrap DP, and the way back to Timelapse and EcoTaxa."""

import csv
import json
from collections import Counter
from datetime import datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from fieldmark.app import Project
from fieldmark.app.demo import load_camera_sample, write_camera_sample
from fieldmark.store.errors import InputError
from fieldmark.store.formats.field.events import find_events
from fieldmark.store.formats.field.survey import Frame, survey_of
from fieldmark.store.records import Prediction

BOXES = [(0.1, 0.1, 0.2, 0.2), (0.4, 0.1, 0.2, 0.2), (0.7, 0.1, 0.2, 0.2)]
TIMES = {
    "A/DCIM/100RECNX/1.JPG": "03:29 23:50",
    "A/DCIM/101RECNX/2.JPG": "03:30 00:20",
    "A/DCIM/101RECNX/3.JPG": "03:30 00:51",
    "B/Card1/1.JPG": "03:30 12:00",
    "B/Card1/2..JPG": "03:30 12:01",
    "B/Card1/3.JPG": "03:30 12:02",
}
A1, A2, A3, B1, B2, B3 = TIMES


@pytest.fixture
def survey(tmp_path, make_images):
    folder = make_images(tmp_path / "survey", *TIMES)
    for path, time in TIMES.items():
        exif = Image.Exif()
        exif.get_ifd(0x8769)[0x9003] = f"2025:{time}:00"
        Image.open(folder / path).copy().save(folder / path, exif=exif)
    with Project.open(folder) as project:
        project.scan()
        yield project


def rows_of(file):
    with file.open(encoding="utf-8", newline="") as text:
        return list(csv.DictReader(text))


def take_in(project, text, name="in.csv", **choices):
    (file := project.store.folder.root.with_name(name)).write_text(text, encoding="utf-8")
    return project.import_labels(file, **choices)


def hand_in(project, format, said=None, **options):
    out = project.store.folder.root.with_name(f"out-{format}")
    project.export(out, format, True, ([] if said is None else said).append, **options)
    return out


def events(project, said=None, **options):
    columns = ("site", "event", "species", "count", "frames", "source")
    rows = rows_of(hand_in(project, "events", said, **options))
    return [" ".join(row[name] for name in columns) for row in rows]


def test_events_count_each_animal_once(survey, make_images):
    take_in(
        survey,
        f"path,label,source,Count\n{A1},fox,imported,2\n{A2},fox,accepted,\n{B1},hare,imported,2\n",
    )
    editor, said = survey.editor("simulated"), []
    boxes = editor.add_boxes({B1: BOXES, B2: BOXES[:2]})
    survey.label(dict(zip(boxes, ["hare", "hare", "fox", "empty"], strict=False)) | {A3: "fox"})
    survey.label({B3: "empty"})
    assert events(survey, said) == [
        *("A 1 fox 2 2 accepted", "A 2 fox 1 1 expert"),
        *("B 1 fox 1 1 expert", "B 1 hare 2 1 imported"),
    ]
    assert said[0].startswith("Frames with something still unlabelled") and B2 in said[0]
    card = survey.store.folder.root.with_name("out-events.data-card.txt").read_text()
    assert said[0] in card and "more than 30 minutes" in card
    assert events(survey, event_gap=31)[0] == "A 1 fox 2 3 accepted"

    make_images(survey.store.folder.root, "B/scan.png")
    survey.scan()
    survey.label({"B/scan.png": "hare"})
    with pytest.raises(InputError, match=r"without a capture time.*B/scan\.png"):
        events(survey)
    take_in(survey, "path,Date,Time,Station\nB/scan.png,30/03/2025,12:20,B\n")
    assert events(survey)[-1] == "B 1 hare 2 2 imported"
    for wrong in ({"event_gap": -1}, {"split": (8, 1, 1)}, {"deployments": "none.csv"}):
        with pytest.raises(InputError):
            events(survey, **wrong)
    with pytest.raises(InputError, match="for the formats events"):
        hand_in(survey, "csv", event_gap=5)


def test_any_sightings_fall_into_independent_events(survey):
    survey.label({A1: "fox", A2: "hare"})
    empty = survey_of(survey.store, [], 30, None)

    @given(st.lists(st.tuples(st.integers(0, 200), st.sampled_from(["fox", "hare"])), max_size=20))
    def check(seen):
        start = datetime(2025, 1, 1)
        empty.frames[:] = [
            Frame(str(n), None, {"DateTime": str(start + timedelta(minutes=at))}, [row], [])
            for n, (at, name) in enumerate(seen)
            for row in [Prediction(str(n), name, 1, "expert")]
        ]
        found = find_events(empty, {frame.path: "A" for frame in empty.frames})
        firsts = {
            (at, name)
            for at, name in seen
            if not any(name == other and 0 < at - then <= 30 for then, other in seen)
        }
        assert len({event[:3] for event in found}) == len(found) == len(firsts)
        assert sum(len(event.sightings) for event in found) == len(seen)

    check()


def test_camtrap_dp_lists_all_that_is_missing_and_then_holds_every_frame(survey):
    take_in(survey, f"path,label,source\n{A2},fox,accepted\n")
    editor = survey.editor("simulated")
    boxes = editor.add_boxes({B1: BOXES})
    survey.label({A1: "fox", A3: "empty", B2: "person", boxes[0]: "hare", boxes[1]: "empty"})
    table = survey.store.folder.root / "deployments.csv"
    table.write_text("Site;Lat;Long;Time zone\nA;50,7;;Mars/Olympus\n")
    with pytest.raises(InputError) as refusal:
        hand_in(survey, "camtrap-dp")
    for part in ("table: 1 (B)", "degrees: 1 (A)", "+01:00: 1 (A)", "(fox, hare)", "sampling"):
        assert part in str(refusal.value)

    editor.edit_class("fox", scientific_name="Vulpes vulpes", taxon_id="5219243")
    editor.edit_class("hare", scientific_name="Lepus")
    table.write_text(
        "Spring survey\n\nSite;Folder;Lat;Long;Time zone;Start;End;Sampling design;Capture method\n"
        "A;;50,7;4,4 W;+1;2025-03-01;2025-03-29;Targeted;activity detection\n"
        "A;;50,7;4,4 W;+1;2025-03-30;2025-04-30\nPond;B\\Card1;-44,7;170;Europe/Brussels\n"
    )
    hand_in(survey, "camtrap-dp")
    out = hand_in(survey, "camtrap-dp")
    assert [
        (row["deploymentID"], row["longitude"], row["deploymentEnd"])
        for row in rows_of(out / "deployments.csv")
    ] == [
        ("A", "-4.4", "2025-03-29T23:59:59+01:00"),
        ("A-2", "-4.4", "2025-04-30T23:59:59+01:00"),
        ("Pond", "170.0", "2025-03-30T12:02:00+02:00"),
    ]
    media = rows_of(out / "media.csv")
    assert [row["mediaID"] for row in media] == list(TIMES)
    assert not any(".." in row["filePath"] for row in media)
    observations = rows_of(out / "observations.csv")
    assert len({row["observationID"] for row in observations}) == len(observations)
    columns = ("mediaID", "observationType", "eventID", "classificationMethod", "bboxX")
    assert {tuple(row[name] for name in columns) for row in observations if row["mediaID"]} == {
        (A1, "animal", "A:1", "human", ""),
        (A2, "animal", "A-2:1", "machine", ""),
        (A3, "blank", "", "human", ""),
        (B1, "animal", "Pond:1", "human", "0.100000"),
        (B1, "unclassified", "", "", "0.700000"),
        (B2, "human", "Pond:2", "human", ""),
        (B3, "unclassified", "", "", ""),
    }
    package = json.loads((out / "datapackage.json").read_text())
    assert package["taxonomic"] == [
        {"scientificName": "Vulpes vulpes", "taxonID": "5219243"},
        {"scientificName": "Lepus"},
    ]
    assert package["project"]["samplingDesign"] == "targeted"
    first = rows_of(plain := hand_in(survey, "csv"))[0]
    assert (first["scientific_name"], first["taxon_id"]) == ("Vulpes vulpes", "5219243")
    assert "taxon_id" not in survey.import_labels(plain, dry_run=True).column_names


def test_the_drawn_survey_gives_its_true_events(tmp_path):
    truth = write_camera_sample(tmp_path / "drawn", bursts=11)
    for _ in range(2):
        load_camera_sample(tmp_path / "drawn")
    with Project.open(tmp_path / "drawn") as project:
        editor, found = project.editor("simulated"), project.predictions()
        animals = {(path, one.box): one.species for path in truth for one in truth[path]}
        answers = {p.item: animals.pop((p.path, p.box), "empty") for p in found}
        stones = [p for p in found if p.box and answers[p.item] == "empty"]
        assert (len(stones), len(animals), len({p.burst for p in found})) == (2, 1, 11)
        editor.label(answers)
        totals, said = Counter(), []
        for row in rows_of(hand_in(project, "events", said)):
            totals[row["scientific_name"]] += int(row["count"])
        assert (totals["Vulpes vulpes"], totals["Capreolus capreolus"], totals.total()) == (
            3,
            3,
            12,
        )
        assert not said
        assert len(rows_of(hand_in(project, "camtrap-dp") / "media.csv")) == len(truth)


TIMELAPSE = """\
File,Animal,RelativePath,Notes,DateTime,Count,Unused,Latitude
1.JPG,Stoat,B\\Card1,-,2024-06-01 05:10:00,2,,-44.725
1.JPG,Stoat,B\\Card1,"young, wet",2024-06-01 05:10:00,2,,-44.725
2.JPG,,A\\DCIM\\101RECNX,,2024-06-02 05:10:00,0,,-44.725
1.JPG,stoat,A\\DCIM\\100RECNX,+ kit,2024-06-01 05:10:00,1,,-44.725
1.JPG,rat,A\\DCIM\\100RECNX,'=1+1,2024-06-01 05:10:00,3,,-44.725
"""


def test_timelapse_comes_back_as_it_came(survey):
    fresh = rows_of(hand_in(survey, "timelapse"))[0]
    assert list(fresh.values()) == ["1.JPG", "A\\DCIM\\100RECNX", "2025-03-29 23:50:00", "", ""]
    plan = take_in(survey, TIMELAPSE, label_column="Animal")
    assert plan.column_names == ["RelativePath", "Notes", "DateTime", "Count", "Latitude"]
    assert list(survey.store.state.columns()[B1]) == plan.column_names
    assert not take_in(survey, TIMELAPSE, "again.csv", label_column="Animal").columns
    assert hand_in(survey, "timelapse").read_text().startswith(TIMELAPSE)
    assert events(survey) == ["B 1 Stoat 4 1 imported"]

    boxes = survey.editor("simulated").add_boxes({A2: BOXES})
    survey.label({B1: "weasel", A1: "rat"} | dict(zip(boxes, ["kea", "kea", "cat"], strict=True)))
    lines = TIMELAPSE.replace("Stoat", "weasel").splitlines()
    lines[3:4] = [
        lines[3].replace("JPG,", f"JPG,{name}").replace(",0,", f",{count},")
        for name, count in (("kea", 2), ("cat", 1))
    ]
    assert hand_in(survey, "timelapse").read_text().splitlines()[:7] == lines
    assert events(survey)[0] == "A 1 rat 3 1 expert"
    survey.label({A1: "empty"})
    assert [row["Animal"] for row in rows_of(hand_in(survey, "timelapse"))[4:6]] == ["empty"] * 2


ECOTAXA = """\
object_id|object_lat|object_annotation_status|img_file_name|object_annotation_category|acq_id|object_annotation_category_id
[t]|[f]|[t]|[t]|[t]|[t]|[f]
o3|-12.5|validated|south/b.jpg|Calanoida||45074
o1|-12.5|predicted|a.jpg|detritus||84963
o2|-12.5|dubious|a.png|Oithona||62005
o4|-12.5|predicted|north/b.jpg|detritus||84963
""".replace("|", "\t")


def test_ecotaxa_comes_back_as_it_came(small):
    small.label({"a.png": "Oithona"})
    assert hand_in(small, "ecotaxa").read_text().splitlines()[1:4] == [
        "[t]\t[t]\t[t]\t[t]",
        "a.jpg\ta.jpg\t\t",
        "a.png\ta.png\tOithona\tvalidated",
    ]
    small.editor().undo()
    take_in(small, ECOTAXA + ECOTAXA.splitlines()[-1], "ecotaxa_export.tsv")
    assert hand_in(small, "ecotaxa").read_text().startswith(ECOTAXA)
    small.label({"a.jpg": "Oithona", "a.png": "Oithona"})
    take_in(small, "path,label,source\nsouth/café.JPG,egg,accepted\n")
    assert hand_in(small, "ecotaxa").read_text("utf-8").replace("\t", "|").splitlines()[2:] == [
        "o3|-12.5|validated|south/b.jpg|Calanoida||45074",
        "o1|-12.5|validated|a.jpg|Oithona||",
        "o2|-12.5|validated|a.png|Oithona||62005",
        "o4|-12.5|predicted|north/b.jpg|detritus||84963",
        "café||predicted|south/café.JPG|egg||",
    ]
