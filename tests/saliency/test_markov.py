import numpy as np
import pytest

from wellframed.saliency import markov


def closeness(shape, sigma):
    cells = np.indices(shape).reshape(2, -1).T
    return np.exp(-((cells[:, None] - cells) ** 2).sum(axis=2) / (2 * sigma**2))


def power_iteration(edges):
    steps = edges / edges.sum(axis=1, keepdims=True)
    state = np.full(len(edges), 1 / len(edges))
    for _ in range(20_000):
        state, before = state @ steps, state
        if np.abs(state - before).max() < 1e-12:
            return state
    raise AssertionError("the chain did not settle")


@pytest.fixture(params=[(18, 24), (24, 6), (1, 7)])
def maps(request):
    return np.random.default_rng(0).uniform(0.01, 1, (2, *request.param)).astype(np.float32)


def test_activation_is_the_equilibrium_of_its_chain(maps):
    for feature, closed in zip(maps, markov.activation(maps, 3.15), strict=True):
        values = feature.ravel()
        edges = closeness(feature.shape, 3.15) * np.abs(values[:, None] - values)
        np.testing.assert_allclose(closed.ravel(), power_iteration(edges), rtol=1e-4)


def test_normalisation_is_the_equilibrium_of_its_chain(maps):
    for active, closed in zip(maps, markov.normalisation(maps, 1.26), strict=True):
        edges = closeness(active.shape, 1.26) * active.ravel()
        np.testing.assert_allclose(closed.ravel(), power_iteration(edges), rtol=1e-4)


def test_a_flat_map_has_no_activation():
    assert not markov.activation(np.ones((1, 6, 8), np.float32), 2).any()
