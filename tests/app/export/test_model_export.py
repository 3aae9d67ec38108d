import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
from PIL import Image

from fieldmark.engine.backbone.compiled import onnxruntime
from fieldmark.store.errors import InputError
from fieldmark.store.formats.model import check_destination, write_model


def test_the_model_works_without_fieldmark_and_agrees_with_predict(tuned, tmp_path):
    out, root = tmp_path / "model", tuned.store.folder.root
    first, second = sorted({*tuned.labels().values()})[:2]
    # As on the Data screen, where the published model is used as it is.
    published, tuned.live.has_worker = tuned.status().model_version, True
    tuned.editor().merge_class(first, into=second)
    assert tuned.export(out, "model") == 180
    card, classes = (out / "README.md").read_text(), json.loads((out / "classes.json").read_text())
    side = json.loads((out / "preprocessing.json").read_text())["shape"][1]
    guesses = tuned.predict(root).guesses[120:]
    pixels = np.stack([Image.open(root / g.path).resize((side, side)) for g in guesses])
    (chances,) = onnxruntime.InferenceSession(out / "model.onnx").run(None, {"pixels": pixels})
    names = [classes[best] for best in chances.argmax(axis=1)]
    assert np.mean([name == guess.label for name, guess in zip(names, guesses, strict=True)]) > 0.9
    assert (first in classes, len(classes), tuned.status().model_version) == (False, 11, published)
    assert f"the project's model {published}," in card
    assert re.search(r"\*\*\d+\.\d%\*\* of 5 images", card) and "not yet measured" in card

    assert {node.domain for node in onnx.load(out / "model.onnx").graph.node} == {""}
    content = (out / "model.onnx").read_bytes()
    assert not any(
        str(p).encode() in content for p in (tmp_path, sys.prefix, Path(__file__).parents[3])
    )

    shutil.copy(root / guesses[0].path, out / "image.jpg")
    barred = "import sys; sys.modules.update(fieldmark=None, torch=None)\n"
    example = barred + re.search(r"```python\n(.*?)```", card, re.DOTALL)[1]
    done = subprocess.run([sys.executable, "-c", example], cwd=out, capture_output=True, text=True)
    assert done.stdout.startswith(names[0]), done.stderr


@pytest.mark.parametrize("name", ["model", "model.ONNX"])
def test_only_an_earlier_model_is_replaced(tmp_path, name):
    out, notes = tmp_path / name, {"classes": "[]", "preprocessing": "{}", "card": ""}
    for content in (b"first", b"second"):
        check_destination(out, overwrite=True)
        write_model(out, content, notes)
    assert (out / "model.onnx" if out.is_dir() else out).read_bytes() == b"second"
    with pytest.raises(InputError, match="already exists"):
        check_destination(out, overwrite=False)
    with pytest.raises(InputError, match="not an earlier export"):
        check_destination(tmp_path, overwrite=True)


def test_bad_requests_name_their_cause(small, tmp_path):
    with pytest.raises(InputError, match="for data sets"):
        small.export(tmp_path / "model.onnx", split=[80, 10, 10])
    with pytest.raises(InputError, match="no labels"):
        small.export(tmp_path / "model.onnx")
