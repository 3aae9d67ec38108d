"""A vision transformer with less to do: it merges alike tokens, and its numbers fit 8 bits.

Merging follows Token Merging (Bolya et al. 2023), and the rotation QuaRot (Ashkboos et al. 2024).
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

# How far through the depth tokens are merged, and what share of the patches goes each time.
MERGES = {5 / 12: 3 / 32, 7 / 12: 3 / 32}


class LeanTransformer(nn.Module):
    """Takes one image at a time, so that no result depends on a batch. Rewrites `model`."""

    rotation: Tensor

    def __init__(self, model: Any, *, merges: bool) -> None:
        super().__init__()
        self.model = model
        self.register_buffer("rotation", _rotation(model.embed_dim))
        self.outputs = nn.ModuleList(nn.Identity() for _ in model.blocks)
        """Each block's output passes through one of these, where a hook can see it."""
        self._merges = {round(at * len(model.blocks)): n for at, n in MERGES.items() if merges}
        for block in model.blocks:
            _rotate(block, self.rotation)

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The class token, the patches before the last block, and the area that each stands for."""
        model, kept = self.model, self.model.num_prefix_tokens
        tokens = model._pos_embed(model.patch_embed(image[None]))[0] @ self.rotation
        sizes, patches = torch.ones_like(tokens[:, :1]), len(tokens) - kept
        for depth, block in enumerate(model.blocks[:-1]):
            heads = block.attn.qkv(block.norm1(tokens)).unflatten(1, (3, block.attn.num_heads, -1))
            queries, keys, values = heads.permute(1, 2, 0, 3)
            scores = queries @ keys.mT
            if len(tokens) < kept + patches:
                # A merged token draws the attention of all that it stands for.
                scores = scores + sizes[:, 0].log()
            attention = scores.softmax(-1)
            tokens = tokens + block.attn.proj((attention @ values).transpose(0, 1).flatten(1))
            if count := round(self._merges.get(depth, 0) * patches):
                roles = F.normalize(heads[:, 1:].flatten(2), dim=2).flatten(1) / 2**0.5
                weights = (sizes.T @ attention).sum(0)[0]
                tokens, sizes = _merged(tokens, sizes, roles, weights, count=count, kept=kept)
            tokens = self.outputs[depth]((tokens + block.mlp(block.norm2(tokens)))[None])[0]
        ends = torch.cat([_class_token(model.blocks[-1], tokens, sizes), tokens[kept:]])
        ends = model.norm(ends @ self.rotation.T)
        return ends[0], ends[1:], sizes[kept:] / patches


def _class_token(block: Any, tokens: Tensor, sizes: Tensor) -> Tensor:
    """[1, width]: a block's work for the first token alone, which costs next to nothing."""
    inputs, heads = block.norm1(tokens), block.attn.num_heads
    to_query, to_key, to_value = block.attn.qkv.weight.unflatten(0, (3, heads, -1))
    query_bias, _, value_bias = block.attn.qkv.bias.unflatten(0, (3, heads, 1, -1))
    query = inputs[:1] @ to_query.mT + query_bias
    attention = (((query @ to_key)[:, 0] @ inputs.T) + sizes[:, 0].log()).softmax(-1)
    values = (attention @ inputs)[:, None] @ to_value.mT + value_bias
    first = tokens[:1] + block.attn.proj(values.flatten()[None, None])[0]
    return first + block.mlp(block.norm2(first)[None])[0]


def _merged(
    tokens: Tensor, sizes: Tensor, roles: Tensor, weights: Tensor, *, count: int, kept: int
) -> tuple[Tensor, Tensor]:
    """Of every other token, fold the `count` that cost least into their partner among the rest.

    The cost is Ward's: how far apart the two roles are, and how much attention the two draw.
    """
    odd, even = slice(kept, None, 2), slice(kept + 1, None, 2)
    costs = (1 - roles[odd] @ roles[even].T) / (1 / weights[odd, None] + 1 / weights[even])
    least, partners = costs.min(dim=1)
    order = least.topk(len(least), largest=False).indices
    sums = torch.cat([tokens * sizes, sizes], dim=1)
    movers, hosts = sums[odd], sums[even]
    is_host = partners[order[:count]] == torch.arange(len(hosts), device=hosts.device)[:, None]
    hosts = hosts + is_host.to(sums.dtype) @ movers[order[:count]]
    sums = torch.cat([sums[:kept], movers[order[count:]], hosts])
    return sums[:, :-1] / sums[:, -1:], sums[:, -1:]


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
    for scale, layer in ((block.ls1, block.attn.proj), (block.ls2, block.mlp.fc2)):
        layer.weight.copy_(rotation.T @ (scale.gamma[:, None] * layer.weight))
        layer.bias.copy_((scale.gamma * layer.bias) @ rotation)
    for queries in (block.attn.qkv.weight, block.attn.qkv.bias):
        queries[: len(rotation)] *= block.attn.scale
