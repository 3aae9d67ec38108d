"""DINOv2, rotated so that its numbers fit 8 bits (after QuaRot, Ashkboos et al.)."""

from typing import Any

import torch
from torch import Tensor, nn

from fieldmark.engine.backbone.pytorch import Backbone


class RotatedBackbone(nn.Module):
    """The same function as the `backbone` that it uses up, for one image at a time."""

    def __init__(self, backbone: Backbone) -> None:
        super().__init__()
        self.backbone, self.rotation = backbone, _rotation(backbone.model.embed_dim)
        for block in backbone.model.blocks:
            _rotate(block, self.rotation)
        self.eval()

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        model = self.backbone.model
        tokens = model._pos_embed(model.patch_embed(self.backbone.normalised(pixels)))[0]
        tokens = tokens @ self.rotation
        for block in model.blocks:
            entering = tokens
            heads = block.attn.qkv(block.norm1(tokens)).unflatten(1, (3, block.attn.num_heads, -1))
            queries, keys, values = heads.permute(1, 2, 0, 3)
            heard = (queries @ keys.mT).softmax(-1) @ values
            tokens = tokens + block.attn.proj(heard.transpose(0, 1).flatten(1))
            tokens = tokens + block.mlp(block.norm2(tokens))
        ends = torch.cat([_class_token(block, entering), tokens[model.num_prefix_tokens :]])
        ends = model.norm(ends @ self.rotation.T)
        return ends[:1], ends[None, 1:]


def _class_token(block: Any, tokens: Tensor) -> Tensor:
    """[1, width]: a block's work for the first token once more, in layers that stay exact."""
    inputs, heads = block.norm1(tokens), block.attn.num_heads
    to_query, to_key, to_value = block.attn.qkv.weight.unflatten(0, (3, heads, -1))
    query_bias, _, value_bias = block.attn.qkv.bias.unflatten(0, (3, heads, 1, -1))
    query = inputs[:1] @ to_query.mT + query_bias
    attention = ((query @ to_key)[:, 0] @ inputs.T).softmax(-1)
    values = (attention @ inputs)[:, None] @ to_value.mT + value_bias
    first = tokens[:1] + block.attn.proj(values.flatten()[None, None])[0]
    return first + block.mlp(block.norm2(first)[None])[0]


def _rotation(width: int) -> Tensor:
    """A fixed random rotation that leaves the mean alone, so that layer norms do not notice it."""
    random = torch.Generator().manual_seed(0)
    bases = torch.randn(2, width, width, generator=random, dtype=torch.float64)
    bases[:, :, 0] = 1
    first, second = torch.linalg.qr(bases).Q
    return (first @ second.T).float()


def _rotate(block: Any, rotation: Tensor) -> None:
    """The same block for rotated tokens, in which no channel is far larger than the others."""
    for norm, layer in ((block.norm1, block.attn.qkv), (block.norm2, block.mlp.fc1)):
        layer.bias += layer.weight @ norm.bias
        layer.weight.copy_((layer.weight * norm.weight) @ rotation)
        norm.reset_parameters()
    block.mlp.act = nn.GELU("tanh")  # Quicker, and within 0.001.
    for scale, layer in ((block.ls1, block.attn.proj), (block.ls2, block.mlp.fc2)):
        layer.weight.copy_(rotation.T @ (scale.gamma[:, None] * layer.weight))
        layer.bias.copy_((scale.gamma * layer.bias) @ rotation)
    for queries in (block.attn.qkv.weight, block.attn.qkv.bias):
        queries[: len(rotation)] *= block.attn.scale
