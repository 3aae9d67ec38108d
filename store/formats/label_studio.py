"""Label Studio's JSON: a list of tasks with annotations and predictions."""

from collections import defaultdict
from pathlib import Path
from typing import Any
from urllib.parse import quote

from fieldmark.store.choices import ChoiceNeededError, Choices, examples, listed
from fieldmark.store.errors import InputError
from fieldmark.store.formats.data_set import DataSet, Record, incoming, write_json
from fieldmark.store.images.folder import IMAGE_SUFFIXES
from fieldmark.store.records import TRUSTED, IncomingLabel


def write_tasks(out: Path, data: DataSet) -> None:
    tasks = []
    for row, record in zip(data.rows, data.records(), strict=True):
        value = {"choices": [record["label"]]}
        result = [{"from_name": "label", "to_name": "image", "type": "choices", "value": value}]
        if row.box:
            percents = {name: round(100 * share, 4) for name, share in row.box._asdict().items()}
            region = {"id": "box", "to_name": "image"}
            outline = {"from_name": "box", "type": "rectangle", "value": percents}
            result = [outline | region, result[0] | region]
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


def task_choices(tasks: list[Record]) -> Choices:
    """The keys of the tasks' data, and the names of the questions that were answered."""
    keys, questions = defaultdict[str, list[str]](list), defaultdict[str, list[str]](list)
    for task in tasks:
        for key, value in task["data"].items():
            keys[key].append(str(value))
        entries = _results(task.get("annotations")) or _results(task.get("predictions"))
        for result in (result for entry in entries for result in entry):
            if names := chosen_in(result.get("value", {})):
                questions[str(result.get("from_name", ""))] += map(str, names)
    return {
        "path_column": {key: examples(values) for key, values in keys.items()},
        "label_column": {name: examples(values) for name, values in questions.items()},
    }


def read_tasks(
    tasks: list[Record], name: str, path_column: str | None = None, label_column: str | None = None
) -> list[IncomingLabel]:
    for number, task in enumerate(tasks, start=1):
        if "data" not in task:
            raise InputError(
                f"{name}, task {number} has no data. In Label Studio, export as plain JSON."
            )
    choices, rows = task_choices(tasks), []
    key = _settled(name, "path", path_column or _image_key(tasks), choices)
    question = label_column
    if label_column or (label_column is None and choices["label_column"]):
        question = _settled(name, "label", label_column, choices)
    for number, task in enumerate(tasks, start=1):
        origin, record = f"{name}, task {number}", {**task["data"]}
        address = record.pop(key)
        if "source" not in record or "path" not in record:
            record["path"] = address
        answers = _answers(_results(task.get("annotations")), question, origin)
        guesses = (
            [] if answers else _answers(_results(task.get("predictions"))[-1:], question, origin)
        )
        for label in answers or guesses or [""]:
            row = incoming(record | {"label": label}, origin)
            # An export's source holds only while nobody has changed the answer.
            if label != record.get("label") or (row.source in TRUSTED) != bool(answers):
                row = row._replace(source="predicted" if guesses else "imported")
            rows.append(row)
    return rows


def chosen_in(value: Record) -> list[str]:
    """The choices, and the leaves of a taxonomy, in the value of one result."""
    return [*value.get("choices", ()), *(branch[-1] for branch in value.get("taxonomy", ()))]


def only_choice(names: list[str], origin: str) -> list[str]:
    if len(distinct := list(dict.fromkeys(names))) > 1:
        raise InputError(f"{origin} has the choices {distinct[0]!r} and {distinct[1]!r}. Keep one.")
    return distinct


def _image_key(tasks: list[Record]) -> str | None:
    """The labelling template decides what the image is called."""
    data = tasks[0]["data"] if tasks else {}
    keys = [
        key
        for key, value in data.items()
        if any(part.endswith(IMAGE_SUFFIXES) for part in str(value).lower().split("?"))
    ]
    return "image" if "image" in data else keys[0] if len(keys) == 1 else None


def _settled(name: str, role: str, wanted: str | None, choices: Choices) -> str:
    offered = choices[f"{role}_column"]
    if wanted is None and len(offered) == 1:
        return next(iter(offered))
    if not offered:
        raise InputError(f"{name} holds no labels.")
    if wanted is None or wanted not in offered:
        raise ChoiceNeededError(
            f"Choose the {role} column of {name} from {listed(offered)}.",
            {f"{role}_column": offered},
        )
    return wanted


def _results(entries: list[Any] | None) -> list[list[Record]]:
    """An export lists only the ids of predictions, unless it was asked for more."""
    kept = (entry for entry in entries or () if not isinstance(entry, int))
    return [entry["result"] or [] for entry in kept if not entry.get("was_cancelled")]


def _answers(entries: list[list[Record]], question: str | None, origin: str) -> list[str]:
    found = []
    for results in entries:
        values = [r.get("value", {}) for r in results if str(r.get("from_name", "")) == question]
        found += only_choice([name for value in values for name in chosen_in(value)], origin)
    return found
