"""Whatever a user can put right is a `FieldmarkError`."""

import pytest

from fieldmark.app import FieldmarkError, Project


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda project, root: project.export(root / "a.jpg/out.csv"), "a.jpg"),
        (lambda project, root: project.export(root / "out.csv", splits=[1, 1, 1]), "'splits'"),
        (lambda project, root: project.backup(root / "a.jpg/copy.db"), "a.jpg"),
        (lambda project, root: project.editor().load_classes(root / "none.txt"), "none.txt"),
        (lambda project, root: project.editor().load_classes(root / "north"), "north"),
        (lambda project, root: project.editor().merge_class("X", into="Y"), "'Y'"),
        (lambda project, root: project.use_backbone(weights=root / "a.jpg"), "safetensors"),
        (lambda project, root: Project.restore(root, root / "none.db"), "none.db"),
        (lambda project, root: Project.open(root, root / "a.jpg"), "a.jpg"),
    ],
)
def test_it_names_its_cause(small, call, cause):
    small.label({"a.jpg": "X"})
    with pytest.raises(FieldmarkError, match=cause):
        call(small, small.store.folder.root)
    assert small.labels() == {"a.jpg": "X"}
