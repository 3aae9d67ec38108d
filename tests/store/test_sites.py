"""Sites from folders and columns, and what a deployments table may hold."""

from datetime import datetime, timedelta

import pytest

from fieldmark.store.formats.field.deployments import read_degrees
from fieldmark.store.formats.field.times import read_time, read_zone
from fieldmark.store.sites import by_frame, find_sites


def sites(folders, columns=None, known=None):
    paths = [f"{folder}/1.JPG".lstrip("/") for folder in folders.split()]
    columns = {paths[at]: cells for at, cells in (columns or {}).items()}
    found = find_sites(paths, columns, known=known or {}, classes=["Fox", "badger"], root="top")
    return " ".join(found.of[path] for path in paths)


@pytest.mark.parametrize(
    ("folders", "expected"),
    [
        ("A/DCIM/100RECNX A/DCIM/101RECNX B/DCIM/100EK113", "A A B"),
        ("A/Card1 A/card_2 B/SD1 B", "A A B B"),
        ("Survey/2024/A/Card1 Survey/2025/A Survey/2024/B/2024-06-01 /", "A A B top"),
        ("North/1/visit2 South/1/20240601", "North/1 South/1"),
        ("DCIM/100RECNX DCIM/101RECNX /", "top top top"),
        ("Survey/A/Card1 Survey/A/Card2", "A A"),
        ("2001 2002 Deployment1/Card1", "2001 2002 Deployment1"),
        ("A/Deployment_20240319/Cam1 A/Deployment_20240425/Cam1 B/Cam1", "A/Cam1 A/Cam1 B/Cam1"),
        ("A/fox A/badger B/fox B/hare", "A A B B"),
        ("train/fox val/badger", "top top"),
        ("Badger Pond", "Badger Pond"),
    ],
)
def test_sites_from_folders(folders, expected):
    assert sites(folders) == expected


def test_a_column_comes_before_the_table_and_that_before_the_folders():
    columns = {0: {"Deployment": "d7", "Station ID": "X"}, 2: {"deploymentID": "d7"}}
    known = {"d7": "Seven", "cards\\c": "Creek", "a": "Y", "D": "D"}
    found = sites("a a/Card2 b cards/C/Card1 D/left D/right e", columns, known)
    assert found == "X Y Seven Creek D D e"
    assert sites("a/Card1 a/Card2 b", {0: {"site": "X"}}) == "X X b"
    assert sites("a b", {0: {"site": "Pond"}, 1: {"site": "pond"}}) == "Pond Pond"
    columns = {"1.JPG@0,0,5,5": {"site": "X", "sex": "f"}, "1.JPG": {"site": "Y"}}
    assert by_frame(columns) == {"1.JPG": {"site": "Y", "sex": "f"}}


def test_times_that_read_one_way_only():
    clear = ("2024-06-13 05:10", "2024:06:13 05:10:00", "13/06/2024 5:10 AM", "13-Jun-2024 05:10")
    assert {read_time(text) for text in clear} == {datetime(2024, 6, 13, 5, 10)}
    assert read_time("2024/06/01") == read_time("1.6.2024") == datetime(2024, 6, 1)
    for text in ("03/04/2024", "13/06/24", "05:10", "2024", "June 2024", "", "soon", "9" * 40):
        assert read_time(text) is None


def test_zones_and_degrees():
    hours = {"europe/brussels": 2, "+02:00": 2, "UTC-3:30": -3.5, "5,75": 5.75, "-0500": -5, "Z": 0}
    for text, ahead in hours.items():
        assert read_zone(text).utcoffset(datetime(2024, 7, 1)) == timedelta(hours=ahead)
    assert not any(map(read_zone, ("", "Brussels", "+25", "0.0833", "../UTC")))
    for text in ("-44.725", "44,725 S", "S 44°43'30\"", "44° 43.5' s"):
        assert read_degrees(text, "NS", 90) == -44.725
    for text in ("", "91", "44 E", "-44 N", "1.2.3", "nan"):
        assert read_degrees(text, "NS", 90) is None
