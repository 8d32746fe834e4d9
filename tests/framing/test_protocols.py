import pytest

from wellframed.framing.protocols import dense_windows, grid_anchors


@pytest.mark.parametrize(("size", "count"), [((600, 600), 90), ((800, 600), 87), ((1600, 900), 60)])
def test_grid_anchors_are_as_many_as_published(size, count):
    assert len(grid_anchors(size)) == count


def test_dense_windows_keep_a_given_ratio():
    windows = dense_windows((900, 600), 0.5)
    sides = windows[:, 2:] - windows[:, :2]
    assert sides[:, 0] / sides[:, 1] == pytest.approx(0.5)
    assert len(dense_windows((900, 600), None)) > 2 * len(windows) > 200
