"""The arguments and options that several commands share, and the choices of others."""

import os
from enum import StrEnum
from importlib.metadata import version
from pathlib import Path
from typing import Annotated

import typer

from fieldmark.engine.backbone import device_choice
from fieldmark.engine.learning.settings import VARIANTS


def print_version(is_asked: bool) -> None:
    if is_asked:
        typer.echo(f"fieldmark {version('fieldmark')}")
        raise typer.Exit


def _use_device(name: str) -> str:
    if not device_choice.NAMES.fullmatch(name):
        raise typer.BadParameter(f"{name!r} is none of auto, cpu, cuda, cuda:N and mps.")
    os.environ[device_choice.VARIABLE] = name
    return name


Device = Annotated[
    str,
    typer.Option(
        metavar="NAME",
        envvar=device_choice.VARIABLE,
        callback=_use_device,
        help="Where to compute: auto, cpu, cuda, cuda:N or mps.",
    ),
]
Folder = Annotated[Path, typer.Argument(metavar="FOLDER", help="The folder of images.")]
Existing = Annotated[
    Path,
    typer.Argument(
        metavar="PROJECT", help="The image folder, or the directory given to --project."
    ),
]
ProjectDir = Annotated[
    Path | None,
    typer.Option("--project", metavar="DIR", help="Keep labels here, not in FOLDER/.fieldmark."),
]
Backbone = Annotated[
    str | None, typer.Option(metavar="NAME", help="A timm model to use in place of DINOv2-S.")
]
Weights = Annotated[
    Path | None, typer.Option(metavar="FILE", help="The backbone's weights, as .safetensors.")
]
Port = Annotated[
    int | None, typer.Option(min=1, max=65535, help="By default, the first free one from 7860.")
]
BurstGap = Annotated[
    float | None,
    typer.Option(
        metavar="SECONDS",
        help="The longest pause in a burst, from now on: 10 at first, and 0 for no bursts.",
    ),
]
MinScore = Annotated[
    float, typer.Option(metavar="S", help="Leave out a detector's boxes under this score.")
]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace an earlier one.")]
NoBrowser = Annotated[bool, typer.Option("--no-browser", help="Do not open a browser.")]


Variant = StrEnum("Variant", list(VARIANTS))  # type: ignore[misc]


class Method(StrEnum):
    adversarial = "adversarial"
    paws = "paws"


class Preset(StrEnum):
    laptop = "laptop"
    paper = "paper"


class Sample(StrEnum):
    moths = "moths"
    camera_trap = "camera-trap"


class Include(StrEnum):
    predicted = "predicted"
