"""Which parts of an image speak for a class: gradient times activation, late in the backbone."""

import math

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from fieldmark.engine.arrays import Floats
from fieldmark.engine.backbone.embedder import as_pixels
from fieldmark.engine.backbone.pytorch import Backbone, CovariancePooling

# Earlier layers give noise, and in the last ones every place knows of the whole image.
DEPTH = 0.8


def saliency(
    backbone: Backbone, image: Image.Image, projection: Floats, evidence: Floats
) -> Floats:
    """A square grid over the image, from 0 to 1: where `descriptors @ evidence` comes from."""
    activations: list[Tensor] = []

    def follow_from_here(_module: object, _inputs: object, output: Tensor) -> Tensor:
        activations.append(output.detach().requires_grad_())
        return activations[-1]

    with backbone.layer_at(DEPTH).register_forward_hook(follow_from_here):
        pixels = torch.tensor(as_pixels(image, backbone.side), device=backbone.mean.device)
        vectors, local = (part.cpu() for part in backbone(pixels[None]))
    descriptors = torch.cat([vectors, CovariancePooling()(local, torch.tensor(projection))], 1)
    score = descriptors[0] @ torch.tensor(evidence).float()
    (gradient,) = torch.autograd.grad(score, activations[-1])
    tokens, slopes = (
        backbone.as_tokens(values.detach())[0] for values in (activations[-1], gradient)
    )
    weights = ((tokens - tokens.mean(0)) * slopes).sum(1).clamp_min(0).cpu().numpy()
    return weights.reshape(math.isqrt(len(weights)), -1) / np.maximum(weights.max(), 1e-12)
