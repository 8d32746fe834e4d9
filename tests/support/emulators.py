"""Azurite and a Cloud Storage emulator, on loopback."""

import base64
import secrets
import shutil
import socket
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from functools import partial
from http import HTTPStatus
from http.server import HTTPServer
from unittest.mock import patch

from filelock import FileLock

from support.minio import ServerMissing, free_port

AZURITE = "azurite@3.35"  # later ones need Node.js 22
GCS_PAGE_KEYS = 10


class Azurite:
    """Its address and credentials are known before it runs."""

    account = "tests"

    def __init__(self):
        self.port = free_port()
        self.endpoint = f"http://127.0.0.1:{self.port}/{self.account}"
        self.key = base64.b64encode(secrets.token_bytes(32)).decode()
        self.connection_string = (
            f"AccountName={self.account};AccountKey={self.key};BlobEndpoint={self.endpoint}"
        )
        self.client_environment = {"AZURE_STORAGE_CONNECTION_STRING": self.connection_string}

    @contextmanager
    def running(self, tools, folder, environment):
        command = [_install_azurite(tools, environment), "--disableTelemetry", "--silent"]
        command += ["--blobHost", "127.0.0.1", "--blobPort", str(self.port)]
        command += ["--inMemoryPersistence", "--skipApiVersionCheck"]
        accounts = {"AZURITE_ACCOUNTS": f"{self.account}:{self.key}"}
        with (
            (log := folder / "azurite.log").open("wb") as output,
            subprocess.Popen(
                command, env=environment | accounts, cwd=folder, stdout=output, stderr=output
            ) as process,
        ):
            try:
                deadline = time.monotonic() + 90
                while not _is_listening(self.port):
                    if process.poll() is not None or time.monotonic() > deadline:
                        raise RuntimeError(f"Azurite did not start:\n{log.read_text()}")
                    time.sleep(0.1)
                yield self
            finally:
                process.kill()

    @property
    def client(self):
        from azure.storage.blob import BlobServiceClient

        return BlobServiceClient.from_connection_string(self.connection_string)


def _install_azurite(tools, environment):
    program = tools / "azurite/node_modules/.bin/azurite-blob"
    tools.mkdir(exist_ok=True)
    with FileLock(tools / "azurite.lock"):
        if program.exists():
            return program
        if not shutil.which("npm"):
            raise ServerMissing("npm is not on PATH")
        command = ["npm", "install", "--no-audit", "--no-fund", "--ignore-scripts", AZURITE]
        command += ["--prefix", tools / "azurite"]
        result = subprocess.run(command, env=environment, capture_output=True, text=True)
        if result.returncode:
            raise ServerMissing(f"npm could not install it: {result.stderr[-300:]}")
    return program


def _is_listening(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
        return True
    return False


class GcsEmulator:
    """gcp-storage-emulator, with what it lacks added from the JSON API's reference.

    That is paging, `startOffset`, `ifGenerationMatch` and the generation of a download. It serves
    one request at a time, which makes the condition atomic.
    """

    def __init__(self):
        self.port = free_port()
        self.endpoint = f"http://127.0.0.1:{self.port}"
        self.client_environment = {"STORAGE_EMULATOR_HOST": self.endpoint}

    @contextmanager
    def running(self):
        from gcp_storage_emulator import server
        from gcp_storage_emulator.handlers import objects

        additions = {objects.ls: _list, objects.insert: _insert, objects.download: _download}
        routes = [
            (
                path,
                {
                    verb: partial(additions[one], one) if one in additions else one
                    for verb, one in handlers.items()
                },
            )
            for path, handlers in server.HANDLERS
        ]
        self.storage = server.Storage(use_memory_fs=True)
        handler = partial(server.RequestHandler, self.storage)
        with (
            patch.object(server, "HANDLERS", routes),
            _Server(("127.0.0.1", self.port), handler) as http,
        ):
            threading.Thread(target=http.serve_forever, args=(0.02,), daemon=True).start()
            try:
                yield self
            finally:
                http.shutdown()

    @property
    def client(self):
        from google.cloud.storage import Client

        return Client()


class _Server(HTTPServer):
    request_queue_size = 128


def _query(request, name, default=""):
    return request.query.get(name, [default])[0]


def _generation(storage, request, name):
    live = storage.objects.get(request.params["bucket_name"], {})
    return live[name]["generation"] if name in live else "0"


def _list(original, request, response, storage):
    bucket = request.params["bucket_name"]
    if bucket not in storage.buckets or _query(request, "delimiter"):
        return original(request, response, storage)
    items, _ = storage.get_file_list(bucket, _query(request, "prefix"))
    start = max(
        _query(request, "startOffset"), bytes.fromhex(_query(request, "pageToken")).decode()
    )
    items = [item for item in items if item["name"] >= start]
    page = {"items": items[:GCS_PAGE_KEYS]} if items else {}
    if len(items) > GCS_PAGE_KEYS:
        page["nextPageToken"] = items[GCS_PAGE_KEYS]["name"].encode().hex()
    return response.json(page)


def _insert(original, request, response, storage):
    if wanted := _query(request, "ifGenerationMatch"):
        name = request.data.get("meta", request.data)["name"]
        if wanted != _generation(storage, request, name):
            response.status = HTTPStatus.PRECONDITION_FAILED
            return None
    return original(request, response, storage)


def _download(original, request, response, storage):
    response["X-Goog-Generation"] = _generation(storage, request, request.params["object_id"])
    return original(request, response, storage)
