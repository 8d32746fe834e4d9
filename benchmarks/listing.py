"""How fast a large bucket is listed when each request takes 30 ms longer.

    python benchmarks/listing.py [--keys 200000] [--delay-ms 30]

The bucket is made up: a process on loopback answers ListObjectsV2 from a sorted list of keys.
So this measures our client and the latency, not any real server's own speed.
"""

import argparse
import bisect
import multiprocessing
import os
import random
import time
import uuid
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from multiprocessing.connection import Connection
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import boto3

from wellframed.settings import S3Access
from wellframed.storage import open_store

PAGE_KEYS = 1000
NAMINGS: dict[str, Callable[[int], str]] = {
    "flat, counted": lambda n: f"IMG_{n:08}.jpg",
    "flat, random": lambda n: f"{uuid.UUID(int=random.getrandbits(128))}.jpg",
    "folders by date": lambda n: f"{2010 + n % 15}/{n // 15 % 12 + 1:02}/{n}.jpg",
}
ENTRY_END = (
    "</Key><LastModified>2026-01-01T00:00:00.000Z</LastModified>"
    "<ETag>&quot;9a0364b9e99bb480dd25e1f0284c8555&quot;</ETag><Size>2500000</Size>"
    "<StorageClass>STANDARD</StorageClass></Contents>"
)


def serve(naming: str, count: int, delay: float, requests: Any, port: Connection) -> None:
    random.seed(0)
    keys = sorted(map(NAMINGS[naming], range(count)))

    class Bucket(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_GET(self) -> None:
            with requests.get_lock():
                requests.value += 1
            time.sleep(delay)
            query = dict(parse_qsl(urlsplit(self.path).query))
            after = bisect.bisect_right(keys, query.get("start-after", ""))
            start = int(query.get("continuation-token", after))
            end = start + PAGE_KEYS
            more = f"<NextContinuationToken>{end}</NextContinuationToken>" if end < count else ""
            entries = "".join(f"<Contents><Key>{key}{ENTRY_END}" for key in keys[start:end])
            body = (
                '<ListBucketResult xmlns="http://s3.amazonaws.com/doc/2006-03-01/">'
                f"<IsTruncated>{str(end < count).lower()}</IsTruncated>{more}{entries}"
                "</ListBucketResult>"
            ).encode()
            self.send_response_only(200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    ThreadingHTTPServer.request_queue_size = 128
    server = ThreadingHTTPServer(("127.0.0.1", 0), Bucket)
    port.send(server.server_port)
    server.serve_forever()


def with_wellframed(endpoint: str) -> int:
    return sum(map(len, open_store("s3://photos", S3Access(endpoint=endpoint)).list()))


def with_paginator(endpoint: str) -> int:
    paginator = boto3.client("s3", endpoint_url=endpoint).get_paginator("list_objects_v2")
    return sum(len(page["Contents"]) for page in paginator.paginate(Bucket="photos"))


def measure(naming: str, lister: Callable[[str], int], count: int, delay: float) -> None:
    context = multiprocessing.get_context("spawn")
    requests, (ours, theirs) = context.Value("i", 0), context.Pipe()
    server = context.Process(target=serve, args=(naming, count, delay, requests, theirs))
    server.start()
    try:
        endpoint = f"http://127.0.0.1:{ours.recv()}"
        started, cpu_started = time.perf_counter(), time.process_time()
        found = lister(endpoint)
        seconds, cpu = time.perf_counter() - started, time.process_time() - cpu_started
    finally:
        server.terminate()
    if found != count:
        raise SystemExit(f"listed {found} of {count} keys")
    name = lister.__name__.removeprefix("with_")
    print(f"| {naming} | {name} | {seconds:.1f} | {cpu:.1f} | {requests.value:,} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keys", type=int, default=200_000)
    parser.add_argument("--delay-ms", type=float, default=30)
    parser.add_argument("--no-paginator", action="store_true", help="skip the slow baseline")
    options = parser.parse_args()
    os.environ.update(AWS_ACCESS_KEY_ID="made-up", AWS_SECRET_ACCESS_KEY="made-up")
    print("| Keys | Lister | Seconds | Client CPU seconds | Requests |\n|---|---|---|---|---|")
    for naming in NAMINGS:
        measure(naming, with_wellframed, options.keys, options.delay_ms / 1000)
    if not options.no_paginator:
        measure("flat, counted", with_paginator, options.keys, options.delay_ms / 1000)


if __name__ == "__main__":
    main()
