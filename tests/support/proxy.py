"""A loopback proxy in front of the test server, which counts requests and breaks chosen ones."""

import http.client
import threading
import time
from contextlib import closing, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

CANNED = {
    "throttle": (503, b"<Error><Code>SlowDown</Code></Error>"),
    "deny": (403, b"<Error><Code>AccessDenied</Code></Error>"),
    "throttle as 400": (400, b"<Error><Code>KMS.ThrottlingException</Code></Error>"),
    "expired": (400, b"<Error><Code>ExpiredToken</Code></Error>"),
    "skewed": (403, b"<Error><Code>RequestTimeTooSkewed</Code></Error>"),
    "archived": (403, b"<Error><Code>InvalidObjectState</Code></Error>"),
    "full": (507, b"<Error><Code>XMinioStorageFull</Code></Error>"),
    "web page": (200, b"<html><body>Please sign in</body></html>"),
}


class FaultyProxy(ThreadingHTTPServer):
    """Use it as a context manager, and point a client at `endpoint`.

    `fault(method, path)` decides each request's fate: None, a key of CANNED, an answer as
    (status, body, *headers), "hang" (no answer), "cut" (half of the body) or "lose answer" (the
    server acts, the client never hears). `rewrite(request_headers, response_headers, body)` may
    change an answer's body and add to its headers.
    """

    request_queue_size = 128

    def __init__(self, upstream, fault=lambda method, path: None, delay=0.0):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.upstream = urlsplit(upstream).netloc
        self.endpoint = f"http://127.0.0.1:{self.server_port}{urlsplit(upstream).path}"
        self.fault = fault
        self.delay = delay  # seconds added to each request
        self.rewrite = lambda request_headers, response_headers, body: body
        self.requests = []  # (method, path)
        self.closed = threading.Event()

    def fail_next(self, *faults, method=None):
        """Give the next requests (of one `method`, if named) these faults, then behave."""
        waiting = iter(faults)
        self.fault = lambda used, path: next(waiting, None) if method in (None, used) else None

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closed.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(OSError, http.client.HTTPException):  # either side may hang up
            super().handle()

    def relay(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append((self.command, self.path))
        fault = self.server.fault(self.command, self.path)
        time.sleep(self.server.delay)
        if fault in ("hang", "cut", "lose answer"):
            self.close_connection = True
        if fault == "hang":
            self.server.closed.wait()
        elif fault in CANNED or isinstance(fault, tuple):
            status, text, *headers = CANNED.get(fault, fault)
            self.answer(status, [("Content-Length", len(text)), *headers], text)
        else:
            with closing(http.client.HTTPConnection(self.server.upstream)) as upstream:
                upstream.request(self.command, self.path, body, dict(self.headers))
                response = upstream.getresponse()
                text = response.read()
            headers = [item for item in response.getheaders() if item[0] != "Transfer-Encoding"]
            text = self.server.rewrite(self.headers, headers, text)
            if self.command != "HEAD":
                headers = [item for item in headers if item[0].lower() != "content-length"]
                headers.append(("Content-Length", len(text)))
            if fault != "lose answer":
                self.answer(response.status, headers, text[: len(text) // 2] if fault else text)

    def answer(self, status, headers, text):
        self.send_response_only(status)
        for name, value in headers:
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(text)

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = relay
