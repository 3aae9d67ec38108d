# /// script
# requires-python = ">=3.11,<3.15"
# ///
"""Sets Fieldmark up in .venv and runs it, on any system.

uv run start.py                 the app, on a sample
uv run start.py label FOLDER    or any other command of `fieldmark`
uv run start.py test            the tests; further arguments go to pytest
uv run start.py setup           only install, with the tools for development
"""

import os
import shutil
import signal
import subprocess
import sys
import venv
from pathlib import Path
from typing import NoReturn

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PROGRAMS = VENV / ("Scripts" if sys.platform == "win32" else "bin")
PIP = [str(PROGRAMS / "python"), "-m", "pip"]
PYTORCH_BUILDS = "https://download.pytorch.org/whl"


def set_up(*, for_development: bool) -> None:
    done = VENV / ("installed-dev" if for_development else "installed")
    if done.exists() and done.stat().st_mtime >= (ROOT / "pyproject.toml").stat().st_mtime:
        return
    if not any(PROGRAMS.glob("pip*")):
        venv.create(VENV, with_pip=True, symlinks=sys.platform != "win32")
    if (build := better_pytorch_build()) and not has_own_sources():
        index = ["--index-url", f"{PYTORCH_BUILDS}/{build}", "--retries", "1", "--timeout", "20"]
        if subprocess.call([*PIP, "install", "--no-deps", "torch", "torchvision", *index]):
            print(f"PyTorch's {build} build is out of reach, so PyPI's is used.", flush=True)
    subprocess.check_call([*PIP, "install", "-e", ".[dev]" if for_development else "."], cwd=ROOT)
    for stamp in (VENV / "installed", done):
        stamp.touch()


def has_own_sources() -> bool:
    """If pip has been told where to get packages, as behind a firewall, no other host is asked."""
    settings = subprocess.check_output([*PIP, "config", "list"], text=True)
    return any(name in settings for name in ("index-url", "find-links", "no-index"))


def better_pytorch_build() -> str | None:
    """PyPI's brings 5 GB of GPU libraries to Linux, and none to Windows."""
    has_gpu = bool(shutil.which("nvidia-smi"))
    return {("linux", False): "cpu", ("win32", True): "cu130"}.get((sys.platform, has_gpu))


def become(program: str, arguments: list[str]) -> NoReturn:
    command = [str(PROGRAMS / program), *arguments]
    if sys.platform != "win32":
        os.execv(command[0], command)
    # Ctrl+C reaches the program too, which takes its own time to stop.
    signal.signal(signal.SIGINT, lambda *_: None)
    sys.exit(subprocess.call(command))


def main(arguments: list[str]) -> None:
    set_up(for_development=arguments[0] in ("setup", "test"))
    if arguments[0] == "test":
        if not (shutil.which("chromium") or shutil.which("chromium-browser")):
            subprocess.check_call([PROGRAMS / "playwright", "install", "chromium"])
        os.chdir(ROOT)
        os.environ["PYTHONUTF8"] = "1"
        become("pytest", arguments[1:])
    elif arguments[0] != "setup":
        become("fieldmark", arguments)


if __name__ == "__main__":
    try:
        main(sys.argv[1:] or ["demo"])
    except subprocess.CalledProcessError:
        sys.exit("Setting up failed. The lines above say why.")
