"""What start.py asks of pip. A stand-in for pip notes its arguments."""

import importlib.util
import sys
from pathlib import Path

import pytest

PIP = """
import os, sys
print(os.environ["SETTINGS"]) if "config" in sys.argv else print(*sys.argv[1:])
sys.exit("--index-url" in sys.argv)  # Only PyPI can be reached.
"""


@pytest.mark.parametrize(
    ("system", "has_card", "settings", "builds"),
    [
        ("linux", False, "", ["cpu"]),
        ("linux", True, "", []),
        ("linux", False, "global.index-url=mirror", []),
        ("win32", False, "", []),
        ("win32", True, "", ["cu130"]),
        ("darwin", False, "", []),
    ],
)
def test_the_fitting_build_is_tried_and_pypi_is_enough(
    monkeypatch, tmp_path, capfd, system, has_card, settings, builds
):
    spec = importlib.util.spec_from_file_location("start", Path(__file__).parents[1] / "start.py")
    spec.loader.exec_module(start := importlib.util.module_from_spec(spec))
    (tmp_path / "pip").touch()
    start.VENV, start.PROGRAMS, start.PIP = tmp_path, tmp_path, [sys.executable, "-c", PIP]
    with monkeypatch.context() as patch:
        patch.setenv("SETTINGS", settings)
        patch.setattr("sys.platform", system)
        patch.setattr("shutil.which", lambda _: has_card)
        start.set_up(for_development=False)
        start.set_up(for_development=False)
    said = capfd.readouterr().out
    assert [word.rpartition("/")[2] for word in said.split() if "://" in word] == builds
    assert said.count("-e .") == 1
