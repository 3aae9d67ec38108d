"""Label Studio's JSON: a list of tasks with annotations and predictions."""

import re
from pathlib import Path
from urllib.parse import parse_qs, quote, unquote, urlsplit

from fieldmark.store.errors import InputError
from fieldmark.store.formats.data_set import DataSet, Record, incoming, write_json
from fieldmark.store.records import TRUSTED, IncomingLabel

UPLOAD = re.compile(r"/data/upload/\d+/[0-9a-f]{8}-")


def write_tasks(out: Path, data: DataSet) -> None:
    tasks = []
    for record in data.records():
        value = {"choices": [record["label"]]}
        result = [{"from_name": "label", "to_name": "image", "type": "choices", "value": value}]
        guess = {"result": result, "score": record["confidence"], "model_version": "fieldmark"}
        is_label = record["source"] in TRUSTED
        tasks.append(
            {
                "data": {"image": f"/data/local-files/?d={quote(record['path'])}"} | record,
                "annotations": [{"result": result}] if is_label else [],
                "predictions": [] if is_label else [guess],
            }
        )
    write_json(out, tasks)


def read_tasks(tasks: list[Record], name: str) -> list[IncomingLabel]:
    rows = []
    for number, task in enumerate(tasks, start=1):
        origin = f"{name}, task {number}"
        if "image" not in task.get("data", ()):
            raise InputError(f"{origin} has no data.image. In Label Studio, export as plain JSON.")
        record = dict(task["data"])
        address = record.pop("image")
        if "source" not in record or "path" not in record:
            record["path"] = _path(address)
        answers = _choices(task.get("annotations"), origin)
        guesses = [] if answers else _choices((task.get("predictions") or [])[-1:], origin)
        for label in answers or guesses or [""]:
            row = incoming(record | {"label": label}, origin)
            # An export's source holds only while nobody has changed the answer.
            if label != record.get("label") or (row.source in TRUSTED) != bool(answers):
                row = row._replace(source="predicted" if guesses else "imported")
            rows.append(row)
    return rows


def _path(address: str) -> str:
    if "/data/local-files" in address:
        return parse_qs(urlsplit(address).query.replace("+", "%2B"))["d"][0]
    if upload := UPLOAD.search(address):
        return unquote(address[upload.end() :])
    return unquote(urlsplit(address).path) if "://" in address else address


def _choices(entries: list[Record] | None, origin: str) -> list[str]:
    found = []
    for entry in entries or ():
        values = [] if entry.get("was_cancelled") else [r["value"] for r in entry["result"]]
        own = [choice for value in values for choice in value.get("choices", ())]
        own += [branch[-1] for value in values for branch in value.get("taxonomy", ())]
        if len(set(own)) > 1:
            raise InputError(f"{origin} has the choices {own[0]!r} and {own[1]!r}. Keep one.")
        found += own
    return found
