"""Set-up for all tests: nothing leaves loopback, and nothing of the developer's is used."""

import os
import shutil
import tempfile
import uuid
from contextlib import contextmanager
from pathlib import Path

import pytest

from support import REPOSITORY
from support.emulators import Azurite, GcsEmulator
from support.environment import isolate
from support.minio import Minio, ServerMissing, find_or_install

# On import, since Ray reads some of its variables when it is imported.
_HOME = Path(tempfile.mkdtemp(prefix="wellframed-home-"))
_MINIO, _AZURITE, _GCS = Minio(), Azurite(), GcsEmulator()
_DEVELOPER_ENVIRONMENT = isolate(
    _HOME, _MINIO.client_environment | _AZURITE.client_environment | _GCS.client_environment
)


def pytest_unconfigure():
    shutil.rmtree(_HOME, ignore_errors=True)


@contextmanager
def _needing(name):
    try:
        yield
    except (ServerMissing, ModuleNotFoundError) as reason:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {name}: {reason}")


def _new_name():
    return f"test-{uuid.uuid4().hex[:12]}"


@pytest.fixture(scope="session")
def shared_data():
    folder = REPOSITORY.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs the third-party photos in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def minio(tmp_path_factory):
    """A real S3 server, which the AWS_* variables point at. Tests may stop and start it."""
    with _needing("MinIO"):
        program = find_or_install(REPOSITORY / ".tools", _DEVELOPER_ENVIRONMENT)
    folder = tmp_path_factory.mktemp("minio")
    with _MINIO.running(program, folder):
        yield _MINIO
    shutil.rmtree(folder, ignore_errors=True)


@pytest.fixture
def bucket(minio):
    """The s3:// address of a new, empty bucket."""
    minio.start()  # in case a failed test left it stopped
    name = _new_name()
    minio.client.create_bucket(Bucket=name)
    return f"s3://{name}"


@pytest.fixture(scope="session")
def azurite(tmp_path_factory):
    folder = tmp_path_factory.mktemp("azurite")
    with (
        _needing("Azurite"),
        _AZURITE.running(REPOSITORY / ".tools", folder, _DEVELOPER_ENVIRONMENT),
    ):
        yield _AZURITE


@pytest.fixture
def azure_container(azurite):
    with _needing("the azure extra"):
        return f"az://{azurite.client.create_container(_new_name()).container_name}"


@pytest.fixture(scope="session")
def gcs():
    with _needing("the dev extra"), _GCS.running():
        yield _GCS


@pytest.fixture
def gcs_bucket(gcs):
    gcs.storage.wipe()  # each write costs as much as all that the emulator holds
    with _needing("the gcs extra"):
        return f"gs://{gcs.client.create_bucket(_new_name()).name}"


def _unused_address(request, tmp_path):
    root = tmp_path if request.param == "folder" else request.getfixturevalue(request.param)
    return f"{root}/dest"


@pytest.fixture(params=["folder", "bucket"])
def dest_address(request, tmp_path):
    """An address with nothing at it yet: once on disk, once on S3."""
    return _unused_address(request, tmp_path)


@pytest.fixture(params=["folder", "bucket", "gcs_bucket", "azure_container"])
def any_address(request, tmp_path):
    """Likewise, once in each kind of store."""
    return _unused_address(request, tmp_path)
