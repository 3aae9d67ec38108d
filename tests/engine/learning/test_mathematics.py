"""The engine's mathematics against independent references."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax
from sklearn.kernel_ridge import KernelRidge
from torch.nn import functional as F

from fieldmark.engine.arrays import ALONE, UNLABELLED, balanced_sample, unit_length
from fieldmark.engine.backbone.covariance import covariance, square_root, upper_triangle
from fieldmark.engine.learning import kernel, paws, paws_loss
from fieldmark.engine.learning.adversarial import Prototypes, adversarial_loss, entropy

seeds = st.integers(0, 2**31)


def normal(seed, *shape):
    return torch.from_numpy(np.random.default_rng(seed).normal(size=shape))


@given(seeds, st.integers(2, 8), st.sampled_from([1e-3, 1, 1e3]))
def test_the_square_root_matches_an_eigendecomposition(seed, size, scale):
    tokens = scale * normal(seed, 1, 100, size)
    matrix = covariance(tokens)
    np.testing.assert_allclose(matrix[0], np.cov(tokens[0].T, bias=True), atol=1e-9 * scale**2)
    values, vectors = np.linalg.eigh(matrix[0].numpy())
    exact = vectors * values**0.5 @ vectors.T
    np.testing.assert_allclose(square_root(matrix, steps=15)[0], exact, atol=1e-8 * scale)
    assert np.linalg.norm(square_root(matrix)[0].numpy() - exact) < 0.03 * np.linalg.norm(exact)


def test_a_blank_image_gives_zeros_and_finite_gradients():
    tokens = torch.ones(1, 9, 4, requires_grad=True)
    root = square_root(covariance(tokens))
    root.sum().backward()
    assert not root.any()
    assert tokens.grad.isfinite().all()


def test_gradients_through_covariance_pooling_and_prototypes():
    labels = torch.tensor([0, 1, 2])
    prototypes = Prototypes(3, 6).double()
    prototypes.start_at_means(normal(0, 3, 6), F.one_hot(labels).double())

    def loss(tokens, weight):
        features = F.normalize(upper_triangle(square_root(covariance(tokens))))
        scores = torch.func.functional_call(prototypes, {"weight": weight}, features)
        return F.cross_entropy(scores, labels) + entropy(scores)

    inputs = (normal(1, 3, 7, 3).requires_grad_(), normal(2, 3, 6).requires_grad_())
    assert torch.autograd.gradcheck(loss, inputs)


@given(seeds)
def test_features_lower_the_entropy_that_prototypes_raise(seed):
    prototypes = Prototypes(4, 8).double()
    prototypes.start_at_means(normal(seed, 4, 8), torch.eye(4).double())
    features = F.normalize(normal(seed + 1, 16, 8)).requires_grad_()
    players = (features, prototypes.weight)
    plain = torch.autograd.grad(entropy(prototypes(features)), players)
    adversarial = torch.autograd.grad(adversarial_loss(prototypes, features), players)
    assert all(gradient.any() for gradient in plain)
    torch.testing.assert_close(adversarial[0], plain[0])
    torch.testing.assert_close(adversarial[1], -plain[1])


@given(seeds)
def test_soft_neighbours_equal_paws_on_supports_repeated_into_balance(seed):
    labels = np.array([0, 0, 0, 0, 1, 1, 2])
    points = unit_length(normal(seed, 10, 5).numpy())
    supports, queries = points[:7], points[7:]
    rows, weights = paws.attention(queries, supports, labels)
    balanced = np.repeat(np.arange(7), 4 // np.bincount(labels)[labels])
    reference = softmax(queries @ supports[balanced].T / paws.TEMPERATURE, axis=1)
    expected = reference @ np.eye(3)[labels[balanced]]
    np.testing.assert_allclose(paws.vote(labels[rows], weights, 3), expected, atol=1e-4)


def test_paws_training_draws_balanced_supports():
    labels = torch.tensor([0] * 90 + [1] * 9 + [2])
    assert len(set(labels[paws_loss.draw_supports(labels)].bincount().tolist())) == 1


def test_paws_loss_wants_agreement_but_not_balance():
    def views(*counts):
        return (
            torch.cat([torch.eye(2)[[label]].expand(n, 2) for label, n in enumerate(counts)]) * 0.9
            + 0.05
        )

    skewed, even, shares = views(9, 1), views(5, 5), torch.tensor([0.9, 0.1])
    best = paws_loss.paws_loss([skewed, skewed], shares)
    assert best < paws_loss.paws_loss([skewed, skewed.flip(0)], shares)
    assert best < paws_loss.paws_loss([even, even], shares)
    assert best < paws_loss.paws_loss([views(10, 0), views(10, 0)], shares)


def test_paws_targets_carry_no_gradient():
    first, second = (normal(seed, 6, 3).softmax(1).requires_grad_() for seed in (0, 1))
    # With the shares set to the batch's own mean, only the agreement term is left to differ.
    shares = paws_loss.sharpen(torch.cat([first, second])).mean(0).detach()
    (gradient,) = torch.autograd.grad(paws_loss.paws_loss([first, second], shares), first)
    target = second**4 / (second**4).sum(1, keepdim=True)
    torch.testing.assert_close(gradient, -target / first / 12)


def test_kernel_regression_and_its_left_out_errors_match_scikit_learn():
    points, labels = unit_length(normal(0, 12, 5).numpy()), np.arange(12) % 3
    targets = np.eye(3)[labels] - 1 / 3
    reference = KernelRidge(alpha=kernel.RIDGE, kernel="rbf", gamma=kernel.STEEPNESS / 2)
    ours = kernel.KernelRegression(points, labels)
    expected = reference.fit(points, targets).predict(points) + 1 / 3
    np.testing.assert_allclose(ours.scores(points) * kernel.TEMPERATURE, expected, atol=1e-5)
    left_out = reference.fit(points[1:], targets[1:]).predict(points[:1])
    residuals = ours.left_out_residuals(np.full(len(labels), ALONE))
    assert residuals[0] == pytest.approx((targets[0] - left_out).ravel(), abs=1e-4)


def test_a_capped_sample_keeps_the_rare_classes():
    labels = np.array([0] * 50 + [UNLABELLED] * 5 + [1] * 3 + [2])
    assert np.bincount(labels[balanced_sample(labels, 10)]).tolist() == [6, 3, 1]
