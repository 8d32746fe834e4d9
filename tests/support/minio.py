"""Install and run a real MinIO server on loopback."""

import os
import secrets
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager
from functools import cached_property

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from filelock import FileLock


class ServerMissing(Exception):
    pass


def find_or_install(tools, environment):
    """The `minio` on PATH, or conda-forge's, installed once under `tools`."""
    if found := shutil.which("minio"):
        return found
    program = tools / "minio" / "bin" / "minio"
    tools.mkdir(exist_ok=True)
    with FileLock(tools / "minio.lock"):
        if not program.exists():
            _install(tools / "minio", environment)
    return program


def _install(prefix, environment):
    installer = next(filter(None, map(shutil.which, ["micromamba", "mamba", "conda"])), None)
    if not installer:
        raise ServerMissing("none of minio, micromamba, mamba and conda is on PATH")
    shutil.rmtree(prefix, ignore_errors=True)  # what an interrupted install left
    command = [installer, "create", "-y", "-p", prefix, "--override-channels", "-c", "conda-forge"]
    result = subprocess.run(
        [*command, "minio-server"], env=environment, capture_output=True, text=True
    )
    if result.returncode:
        raise ServerMissing(f"{installer} could not install it: {result.stderr[-300:]}")


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


class Minio:
    """Its address and credentials are known before it runs, and survive a restart."""

    def __init__(self):
        self.port = free_port()
        self.endpoint = f"http://127.0.0.1:{self.port}"
        self.user, self.password = "wellframed-tests", secrets.token_hex(16)
        self.client_environment = {
            "AWS_ENDPOINT_URL": self.endpoint,
            "AWS_ACCESS_KEY_ID": self.user,
            "AWS_SECRET_ACCESS_KEY": self.password,
            "AWS_DEFAULT_REGION": "us-east-1",
        }
        self._process = None

    @cached_property
    def client(self):
        return boto3.Session(self.user, self.password, region_name="us-east-1").client(
            "s3", endpoint_url=self.endpoint, config=Config(retries={"total_max_attempts": 1})
        )

    @contextmanager
    def running(self, program, folder):
        self.program, self._folder = program, folder
        try:
            self.start()
            yield self
        finally:
            self.stop()

    def start(self):
        """Return once it answers. Does nothing if it is running."""
        if self._process:
            return
        log = self._folder / "minio.log"
        command = [self.program, "server", self._folder / "data"]
        root = {"MINIO_ROOT_USER": self.user, "MINIO_ROOT_PASSWORD": self.password}
        with log.open("ab") as output:
            self._process = subprocess.Popen(
                [*command, "--address", f"127.0.0.1:{self.port}"],
                env=os.environ | root,
                stdout=output,
                stderr=output,
            )
        deadline = time.monotonic() + 90
        while self._process.poll() is None and time.monotonic() < deadline:
            try:
                self.client.list_buckets()
                return
            except (BotoCoreError, ClientError):
                time.sleep(0.1)
        self.stop()
        raise RuntimeError(f"MinIO did not start:\n{log.read_text()}")

    def stop(self):
        """Kill it, as a crash would. Its data stays."""
        if self._process:
            self._process.kill()
            self._process.wait()
            self._process = None
