"""The equilibria of GBVS's two Markov chains over a map's cells, in closed form.

G is a Gaussian of the distance between two cells. Both chains are reversible, so detailed
balance gives the equilibrium with no iteration.
"""

import numpy as np

from wellframed.boxes import Floats


def activation(features: Floats, sigma: float) -> Floats:
    """The chain with edges G_ij |M_i - M_j|, for each of [N, h, w].

    Its edges are symmetric, so a cell's mass is its summed edge weight. A flat map has no
    edges and gives zeros.
    """
    count, height, width = features.shape
    rows = features.transpose(1, 2, 0).reshape(height, width * count)
    down, across = _closeness(height, sigma), _closeness(width, sigma)[0]
    degrees = np.zeros_like(rows)
    scratch = np.empty(height * rows.size, dtype=rows.dtype)
    # All pairs of cells `shift` columns apart are one subtraction, which serves both their ends.
    for shift in range(width):
        span = (width - shift) * count
        differences = scratch[: height * height * span].reshape(height, height, span)
        np.subtract(rows[:, None, :span], rows[None, :, -span:], out=differences)
        np.abs(differences, out=differences)
        weights = down[:, None] * across[shift]
        degrees[:, :span] += (weights @ differences)[:, 0]
        if shift:
            degrees[:, -span:] += (weights @ differences.swapaxes(0, 1))[:, 0]
    return _normalised(degrees.reshape(height, width, count).transpose(2, 0, 1))


def normalisation(activations: Floats, sigma: float) -> Floats:
    """The chain with edges G_ij A_j, for each of [N, h, w]. It gathers mass at the peaks.

    A cell's mass is A_i times the sum of G_ij A_j, a zero-padded blur.
    """
    _, height, width = activations.shape
    nearby = _closeness(height, sigma) @ activations @ _closeness(width, sigma)
    return _normalised(activations * nearby)


def _closeness(cells: int, sigma: float) -> Floats:
    """[cells, cells]: G along one axis."""
    positions = np.arange(cells, dtype=np.float32)
    return np.exp(-((positions[:, None] - positions) ** 2) / (2 * sigma**2))


def _normalised(maps: Floats) -> Floats:
    masses: Floats = maps / np.maximum(maps.sum(axis=(1, 2), keepdims=True), 1e-12)
    return masses
