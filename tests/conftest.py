"""Set-up for all tests: nothing leaves loopback, and nothing of the developer's is used."""

import os
import shutil
import tempfile
import uuid
from pathlib import Path

import pytest

from support import REPOSITORY
from support.environment import isolate
from support.minio import Minio, MinioMissing, find_or_install

# On import, since Ray reads some of its variables when it is imported.
_HOME = Path(tempfile.mkdtemp(prefix="wellframed-home-"))
_MINIO = Minio()
_DEVELOPER_ENVIRONMENT = isolate(_HOME, _MINIO.client_environment)


def pytest_unconfigure():
    shutil.rmtree(_HOME, ignore_errors=True)


@pytest.fixture(scope="session")
def shared_data():
    folder = REPOSITORY.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs the third-party photos in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def minio(tmp_path_factory):
    """A real S3 server, which the AWS_* variables point at. Tests may stop and start it."""
    try:
        program = find_or_install(REPOSITORY / ".tools", _DEVELOPER_ENVIRONMENT)
    except MinioMissing as reason:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs MinIO: {reason}")
    folder = tmp_path_factory.mktemp("minio")
    with _MINIO.running(program, folder):
        yield _MINIO
    shutil.rmtree(folder, ignore_errors=True)


@pytest.fixture
def bucket(minio):
    """The s3:// address of a new, empty bucket."""
    minio.start()  # in case a failed test left it stopped
    name = f"test-{uuid.uuid4().hex[:12]}"
    minio.client.create_bucket(Bucket=name)
    return f"s3://{name}"


@pytest.fixture(params=["folder", "bucket"])
def dest_address(request, tmp_path):
    """An address with nothing at it yet: once on disk, once in a bucket."""
    if request.param == "folder":
        return str(tmp_path / "dest")
    return request.getfixturevalue("bucket") + "/dest"
