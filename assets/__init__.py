"""The screens' scripts, styles and templates, and the drawn sample."""

from pathlib import Path

DIRECTORY = Path(__file__).parent
