import pytest

from support.labelled import write_data_sets


@pytest.fixture
def data(tmp_path):
    return write_data_sets(tmp_path / "data")
