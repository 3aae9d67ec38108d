"""A standalone model on disk: one .onnx file, or a folder that also has its notes as text."""

from collections.abc import Mapping
from pathlib import Path

from fieldmark.store.drafts import check_free, draft_of
from fieldmark.store.errors import InputError

MODEL_FILE = "model.onnx"
NOTE_FILES = {"classes": "classes.json", "preprocessing": "preprocessing.json", "card": "README.md"}


def is_model(out: Path, format: str | None) -> bool:
    return format == "model" or (not format and _is_single_file(out))


def _is_single_file(out: Path) -> bool:
    return out.suffix.lower() == ".onnx"


def check_destination(out: Path, *, overwrite: bool) -> None:
    inside = {entry.name for entry in out.iterdir()} if out.is_dir() else None
    if inside == set() and not _is_single_file(out):
        return
    check_free(out, overwrite=overwrite)
    is_earlier = (
        out.is_file() if _is_single_file(out) else inside == {MODEL_FILE, *NOTE_FILES.values()}
    )
    if out.exists() and not is_earlier:
        raise InputError(f"{out} is not an earlier export of this kind, so it is not replaced.")


def write_model(out: Path, onnx: bytes, notes: Mapping[str, str]) -> None:
    with draft_of(out) as draft:
        if _is_single_file(out):
            draft.write_bytes(onnx)
            return
        draft.mkdir()
        (draft / MODEL_FILE).write_bytes(onnx)
        for name, text in notes.items():
            (draft / NOTE_FILES[name]).write_text(text, encoding="utf-8")
