"""The whole way from pixels to class probabilities as one ONNX model, in standard operators."""

from collections.abc import Mapping

import numpy as np
import onnx
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from fieldmark.engine.arrays import Floats
from fieldmark.engine.backbone.compiling import exported
from fieldmark.engine.backbone.pytorch import Backbone, CovariancePooling
from fieldmark.engine.learning.classifier import Classifier


class Standalone(nn.Module):
    projection: Tensor
    joining: Tensor

    def __init__(
        self, backbone: Backbone, projection: Floats, classifier: Classifier, joining: Floats
    ) -> None:
        """`joining` is [the model's classes, outputs], for classes merged or deleted since."""
        super().__init__()
        self.backbone, self.pooling, self.classifier = backbone, CovariancePooling(), classifier
        for name, values in {"projection": projection, "joining": joining}.items():
            self.register_buffer(name, torch.from_numpy(np.array(values, dtype=np.float32)))
        self.eval()

    def forward(self, pixels: Tensor) -> Tensor:
        vectors, tokens = self.backbone(pixels)
        descriptors = torch.cat([vectors, self.pooling(tokens, self.projection)], 1)
        return F.normalize(self.classifier(descriptors) @ self.joining, p=1)

    def as_onnx(self, metadata: Mapping[str, str]) -> bytes:
        pixels = torch.zeros(2, self.backbone.side, self.backbone.side, 3, dtype=torch.uint8)
        model = exported(
            self,
            {"pixels": pixels},
            output_names=["probabilities"],
            dynamic_shapes=({0: "images"},),
        )
        # The exporter notes where each operator came from, with this computer's paths.
        graph = model.graph
        for part in (
            graph,
            *graph.node,
            *graph.input,
            *graph.output,
            *graph.value_info,
            *graph.initializer,
        ):
            del part.metadata_props[:]
        onnx.helper.set_model_props(model, dict(metadata))
        return model.SerializeToString()
