import pytest
import torch

from fieldmark.app import FieldmarkError
from fieldmark.app.tuning import versions
from fieldmark.engine.backbone.weights import load_pretrained, save_weights

NAME = "hf-hub:timm/resnet18.a1_in1k"


def test_a_hub_name_is_the_same_model_and_takes_other_weights(small, tmp_path):
    weights = load_pretrained(NAME, None).model.state_dict()
    torch.testing.assert_close(
        weights, load_pretrained("resnet18.a1_in1k", None).model.state_dict()
    )
    weights["conv1.weight"] *= 2
    save_weights(weights, tmp_path / "new.safetensors", side=48)
    versions.folder_of(small.store).mkdir()
    file = versions.adopt(small.store, NAME, tmp_path / "new.safetensors").weights
    (kept,) = versions.folder_of(small.store).iterdir()
    assert ":" not in kept.name
    torch.testing.assert_close(load_pretrained(NAME, kept).model.state_dict(), weights)
    small.use_backbone(NAME, file)
    small.index()
    assert (small.status().backbone, small.status().embedded) == (NAME, 5)


@pytest.mark.parametrize(
    ("name", "cause"),
    [("hf-hub:a/b/c", "Check its name"), ("hf-hub:microsoft/resnet-50", "not a timm")],
)
def test_a_wrong_hub_name_is_refused(small, name, cause):
    with pytest.raises(FieldmarkError, match=cause):
        small.use_backbone(name)
