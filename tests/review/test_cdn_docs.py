"""docs/cdn.md's examples, run as they are written."""

import base64
import io
import json
import re
import shutil
import subprocess
import threading
from contextlib import suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.request import urlopen

import duckdb
import numpy as np
import pytest
from PIL import Image
from PIL.ExifTags import Base as Tag

from support import REPOSITORY
from support.catalogue import jpeg
from support.cut_outs import ball, saved
from support.minio import free_port
from support.processes import wait_until
from wellframed.models.gbvs import GbvsSpec

ODD_KEY = "2024/a b+c%20d?e#f@é.jpg"
SIZE = {"wide": {"width": 160, "height": 80}}


def blocks(language):
    page = (REPOSITORY / "docs" / "cdn.md").read_text()
    return re.findall(rf"```{language}\n(.*?)```", page, re.DOTALL)


@pytest.fixture
def examples():
    names = {}
    exec("\n".join(blocks("python")), names)
    return SimpleNamespace(**names)


@pytest.fixture
def rows(catalogue, tmp_path, examples):
    catalogue.add(ODD_KEY, "padded.jpg")
    catalogue.source.write("bad.jpg", b"")
    exif = Image.Exif()
    exif[Tag.Orientation] = 6
    Image.open(io.BytesIO(jpeg())).save(tmp_path / "photos" / "turned.jpg", exif=exif)
    catalogue.run(renditions=SIZE, render=False)
    (tmp_path / "mine.csv").write_text("key,action\npadded.jpg,whole\n")
    catalogue.run(overrides="mine.csv", render=False)
    return {row["key"]: row for row in examples.crops("dest")}


def test_thumbor_paths(examples, rows):
    def unsigned(key, source):
        return examples.thumbor_path(rows[key], source, b"key").split("/", 2)[2]

    assert unsigned(ODD_KEY, examples.original_url(rows[ODD_KEY])) == (
        "0x15:120x75/160x80/https%3A%2F%2Fphotos.example.com%2F2024%2F"
        "a%2520b%252Bc%252520d%253Fe%2523f%2540%25C3%25A9.jpg"
    )
    assert unsigned("padded.jpg", "padded.jpg") == (
        "0x0:120x90/fit-in/160x80/filters:upscale():proportion(1.000):fill(ffffff,true)/padded.jpg"
    )


def test_imgproxy_paths(examples, rows):
    def parts(key):
        path = examples.imgproxy_path(rows[key], examples.original_url(rows[key]), b"key", b"salt")
        assert re.fullmatch(r"/[\w-]{43}/[\w:/-]+", path)
        _, _, *options, source = path.split("/")
        return "/".join(options), base64.urlsafe_b64decode(source + "==").decode()

    assert parts(ODD_KEY) == (
        "auto_rotate:1/crop:120:60:nowe:0:15/resize:fill:160:80:1",
        "https://photos.example.com/2024/a%20b%2Bc%2520d%3Fe%23f%40%C3%A9.jpg",
    )
    assert parts("padded.jpg")[0].endswith(
        "120:90:nowe:0:0/resize:fit:160:80:1:1/background:ffffff"
    )


def test_imgproxy_paths_have_the_rows_bars_and_colour(examples, rows):
    row = rows["padded.jpg"] | {"bars": [0.1, 0.25, 0.2, 0], "background": "#222222"}
    path = examples.imgproxy_path(row, "a.jpg", b"key", b"salt")
    assert "/resize:fit:112:60:1:1/padding:20:32:0:16/background:222222/" in path


def test_queries(rows, tmp_path):
    (tmp_path / "out").symlink_to("dest")
    with duckdb.connect() as database:
        _, boxes, shares = (database.execute(query).fetchall() for query in blocks("sql"))
    assert {key: json.loads(text) for key, _, text in boxes} == {
        key: {"wide": [row["x1"], row["y1"], row["x2"], row["y2"]]} for key, row in rows.items()
    }
    assert shares == [("wide", pytest.approx(1 / 3), 0)]


@pytest.fixture
def origin(tmp_path):
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "photos")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.skipif(not shutil.which("thumbor"), reason="needs thumbor on PATH")
@pytest.mark.parametrize("loader", ["http", "file"])
def test_a_real_thumbor_gives_our_thumbnails(
    examples, rows, catalogue, monkeypatch, origin, tmp_path, loader
):
    settings = {
        "SECURITY_KEY": "key",
        "RESPECT_ORIENTATION": True,
        "LOADER": f"thumbor.loaders.{loader}_loader",
        "FILE_LOADER_ROOT_PATH": catalogue.source.address,
        "STORAGE": "thumbor.storages.no_storage",
    }
    config, port = tmp_path / "thumbor.conf", free_port()
    config.write_text("".join(f"{name} = {value!r}\n" for name, value in settings.items()))
    catalogue.source.write("item.png", saved(ball(ground=(200, 220, 240))))
    catalogue.source.write("logo.png", saved(ball(ground=None, colour="white")))
    # Now with thumbnails, and a model that follows the crop rules.
    monkeypatch.setattr("wellframed.planning.run_settings.find_model", lambda *_: GbvsSpec())
    catalogue.run(renditions={"item": {"width": 99, "height": 99, "framing": "whole"}})
    assert sum(bool(row["bars"]) for row in examples.crops("dest")) == 4

    def fetch(path):
        with urlopen(f"http://127.0.0.1:{port}{path}", timeout=30) as answer:
            return answer.read()

    def is_up():
        with suppress(OSError):
            return fetch("/healthcheck")

    def pixels(data):
        return np.asarray(Image.open(io.BytesIO(data)).convert("RGB"), int)

    with subprocess.Popen(["thumbor", "-i", "127.0.0.1", "-p", str(port), "-c", config]) as server:
        try:
            wait_until(is_up, "thumbor")
            for row in examples.crops("dest"):
                source = examples.original_url(row, origin) if loader == "http" else row["key"]
                theirs = pixels(fetch(examples.thumbor_path(row, source, b"key")))
                assert np.abs(theirs - pixels(catalogue.dest.read(row["thumbnail"]))).mean() < 5
        finally:
            server.kill()
