"""Makes schema-1.zip. It runs only with commit 4b440ce installed, whose calls it uses.

The images are drawn, the experts are simulated, and the backbone is tiny and starts from random
weights. Its fine-tuning is declared the winner, so that it goes live.
"""

import json
import shutil
import sys
from dataclasses import asdict
from pathlib import Path
from unittest import mock

import numpy as np
import timm
import torch
from PIL import Image

from fieldmark.app import Project, auditing
from fieldmark.engine.weights import save_weights

WORK = Path("/tmp/schema-1")
COLOURS = {"Red": (200, 40, 40), "Green": (40, 200, 40), "Blue": (40, 40, 200)}


def draw(folder):
    truth, random = {}, np.random.default_rng(0)
    for number in range(180):
        name, colour = list(COLOURS.items())[number % 3]
        pixels = np.clip(colour + random.normal(0, 25, (8, 8, 3)), 0, 255).astype("u1")
        path = f"site {number % 2}/{number:03}.png"
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(folder / path)
        truth[path] = name
    return truth


def seen(project):
    """What a user can see of the project."""
    state, accuracy = project.state(), project.accuracy()
    fields = ("status", "label", "annotator", "at", "note", "confidence", "dissent")
    return {
        "decisions": {p: [getattr(d, f) for f in fields] for p, d in state.decisions.items()},
        "classes": {n: [c.description, c.parent, c.is_critical] for n, c in state.classes.items()},
        "pinned": sorted(path for c in state.classes.values() for path in c.pinned),
        "rejected": {path: sorted(names) for path, names in state.rejected.items() if names},
        "referred": state.referred,
        "opinions": state.opinions,
        "columns": state.columns,
        "awaited": list(state.awaited),
        "accuracy": accuracy and asdict(accuracy),
    }


def work_on(project, truth, folder):
    first, second, paths = project.editor("first"), project.editor("second"), list(truth)
    first.label({path: truth[path] for path in paths[:18]}, suggested="Red", model=0)
    rows = [f"{paths[18]},Red,imported,pond", f"{paths[19]},Grene,expert,wood"]
    rows += [f"{paths[20]},Blue,accepted,", f"{paths[21]},,,=pond"]
    (WORK / "in.csv").write_text("\n".join(["path,label,source,site", *rows]))
    project.import_labels(WORK / "in.csv", annotator="second")
    first.merge_class("Grene", into="Green")
    with (
        mock.patch("fieldmark.app.tuning.procedure.FEWEST_HELD_OUT", 1),
        mock.patch("fieldmark.app.tuning.trial.Trial.is_won", True),
        mock.patch("fieldmark.app.indexing.MOST_VIEWS", 4),
        mock.patch("fieldmark.engine.tuning.framing.TINY_SIDES", (48, 48)),
    ):
        project.finetune(steps=2)
    second.revoke_accepted()
    first.label({paths[22]: "Junk"}, rejected={paths[23]: "Red", paths[24]: "Blue"})
    first.delete_class("Junk")
    first.create_class("Junk")
    first.set_aside([paths[25]], "unsure", note="blurred, é")
    first.set_aside([paths[26]], "unusable")
    second.set_aside([paths[27]], "skipped")
    first.label({paths[28]: "Green", paths[29]: "Blue", paths[30]: "Red"}, second_opinion=True)
    second.label({paths[28]: "Red", paths[29]: "Green"})
    first.confirm({paths[29]: "Blue"})
    first.pin(paths[:3])
    first.pin(paths[:1], pinned=False)
    second.edit_class("Red", description="Warm", parent="Colour", critical=True)
    second.edit_class("Red", critical=False)
    second.edit_class("Junk", critical=True)

    sample = project.audit(8, annotator="first")
    first.set_aside(sample[:1], "skipped")
    first.label({sample[1]: "Junk"} | {path: truth[path] for path in sample[2:]})
    first.label({sample[1]: truth[sample[1]]})
    backup = project.backup().name, seen(project)
    assert project.accept(0.5, ask=truth.get, label="Blue").passed

    (folder / paths[3]).rename(folder / "moved.png")
    (folder / paths[4]).unlink()
    project.index()
    asked = []
    with mock.patch("getpass.getuser", return_value="second"):
        try:
            project.accept(0.4, ask=lambda path: ask_once(asked, path) and truth[path])
        except KeyboardInterrupt:
            assert project.state().open_audit
    second.edit_class("Blue", new_name="Azure")
    second.label({paths[31]: "Azure"})
    first.edit_class("Green", new_name="Lime")
    first.label({paths[32]: "Lime"})
    first.undo(), first.undo(), second.undo(), second.redo()
    return backup


def ask_once(asked, path):
    if asked:
        raise KeyboardInterrupt
    asked.append(path)
    return True


def main():
    shutil.rmtree(WORK, ignore_errors=True)
    folder, auditing.lots = WORK / "made" / "photos", np.random.default_rng(0)
    truth = draw(folder)
    torch.manual_seed(0)
    weights = timm.create_model("test_resnet").state_dict()
    save_weights(weights, WORK / "start.safetensors", side=48)
    with mock.patch("getpass.getuser", return_value="first"), Project.open(folder) as project:
        project.use_backbone("test_resnet", WORK / "start.safetensors")
        project.index()
        password = project.store.labels.accounts.issue_password("first")
        backup = work_on(project, truth, folder)
        project.train()
        project.export(WORK / "out.csv")
        expected = {
            "truth": truth,
            "password": password,
            "backup": backup,
            "now": seen(project),
            "status": asdict(project.status()),
            "table": (WORK / "out.csv").read_text(),
            "card": (WORK / "out.csv.data-card.txt").read_text(),
        }
    expected["steps"] = []
    with Project.open(shutil.copytree(folder, WORK / "copy")) as copy:
        steps = [("first", "redo")] * 2 + [("first", "undo")] * 2 + [("second", "undo")] * 3
        for annotator, step in steps + [("first", "undo")] * 2:
            getattr(copy.editor(annotator), step)()
            expected["steps"].append([annotator, step, copy.labels()])
    (folder.parent / "expected.json").write_text(json.dumps(expected, indent=1))
    shutil.make_archive(sys.argv[1].removesuffix(".zip"), "zip", folder.parent)


if __name__ == "__main__":
    main()
