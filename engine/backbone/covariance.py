"""iSQRT-COV: the square root of a covariance as a feature (Li et al. 2018)."""

import torch
from torch import Tensor
from torch.nn import functional as F

NEWTON_SCHULZ_STEPS = 5


def pooled_covariance(tokens: Tensor) -> Tensor:
    """[batch, tokens, d] to [batch, d(d+1)/2], at unit length."""
    return F.normalize(upper_triangle(square_root(covariance(tokens))))


def covariance(tokens: Tensor) -> Tensor:
    """[batch, tokens, channels] to [batch, channels, channels]."""
    centred = tokens - tokens.mean(dim=1, keepdim=True)
    return centred.mT @ centred / tokens.shape[1]


def square_root(matrices: Tensor, steps: int = NEWTON_SCHULZ_STEPS) -> Tensor:
    """Approximate roots of positive semi-definite [batch, d, d], from products alone."""
    # Dividing by the trace makes the iteration converge. A blank image has a trace of zero.
    trace = matrices.diagonal(dim1=-2, dim2=-1).sum(-1).clamp_min(1e-12)[:, None, None]
    identity = torch.eye(matrices.shape[-1], dtype=matrices.dtype, device=matrices.device)
    root, inverse_root = matrices / trace, identity.expand_as(matrices)
    for _ in range(steps):
        correction = torch.baddbmm(identity, inverse_root, root, beta=1.5, alpha=-0.5)
        root, inverse_root = root @ correction, correction @ inverse_root
    return root * trace.sqrt()


def upper_triangle(matrices: Tensor) -> Tensor:
    """Symmetric [batch, d, d] to [batch, d(d+1)/2]."""
    size = matrices.shape[-1]
    rows, columns = torch.triu_indices(size, size, device=matrices.device)
    return matrices.flatten(1).index_select(1, rows * size + columns)
