"""A proxy on loopback that delays, throttles, cuts and logs the requests to an S3 server."""

import contextlib
import http.client
import re
import select
import socket
import ssl
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Literal, Self
from urllib.parse import parse_qs, unquote, urlsplit

# cut: half of the body. stall: no answer. The others are in ERRORS.
Fault = Literal["throttle", "limit", "start", "deny", "cut", "stall"]
ERRORS = {
    "throttle": (503, "SlowDown"),
    "limit": (429, "TooManyRequests"),
    "start": (503, "XMinioServerNotInitialized"),
    "deny": (403, "AccessDenied"),
}


@dataclass
class Request:
    # An HTTP method, or LIST.
    method: str
    # bucket/key, or a listing's bucket/prefix.
    path: str
    # By time.monotonic. The end is taken just before the answer leaves.
    start: float
    end: float = 0.0
    status: int = 0
    bytes: int = 0
    fault: Fault | None = None


def round_trips(requests: list[Request]) -> int:
    """The most requests that ran one after another. Give the proxy enough latency that those sent
    together overlap."""
    count, end = 0, float("-inf")
    for request in sorted(requests, key=lambda request: request.end):
        if request.start >= end:
            count, end = count + 1, request.end
    return count


class Proxy(ThreadingHTTPServer):
    """Serves within a `with` block. Its attributes may be set at any time."""

    request_queue_size = 512

    def __init__(self, server_port: int, tls: ssl.SSLContext | None = None) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.upstream_port = server_port
        self.endpoint = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_address[1]}"
        # Seconds added to each request.
        self.latency = 0.0
        # Makes every object look as if it were uploaded in the same second.
        self.stops_time = False
        # Changes the XML of each listing, to stand for a server that differs from MinIO.
        self.rewrite_listing: Callable[[bytes], bytes] = lambda body: body
        # Asked about each request as it arrives, one at a time.
        self.fault: Callable[[Request], Fault | None] = lambda _: None
        self.requests: list[Request] = []
        self.lock = threading.Lock()
        self.closing = threading.Event()

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.closing.set()
        self.shutdown()
        self.server_close()

    def fail(self, fault: Fault, method: str, times: int | None = None) -> None:
        """Spoils requests of a method: all of them, or the first `times` for each path."""

        def choose(request: Request) -> Fault | None:
            earlier = [r for r in self.requests if r.fault and r.path == request.path]
            spoil = request.method == method and (times is None or len(earlier) < times)
            return fault if spoil else None

        self.fault = choose

    def take(self) -> list[Request]:
        """The requests since the last call."""
        with self.lock:
            taken, self.requests = self.requests, []
        return taken


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Proxy

    def handle(self) -> None:
        self.upstream = http.client.HTTPConnection("127.0.0.1", self.server.upstream_port)
        with contextlib.closing(self.upstream), contextlib.suppress(ConnectionError):
            super().handle()

    def log_message(self, *_: object) -> None:
        pass

    def relay(self) -> None:
        url = urlsplit(self.path)
        request = Request(self.command, unquote(url.path).lstrip("/"), time.monotonic())
        if "list-type" in (query := parse_qs(url.query)):
            request.method = "LIST"
            request.path = f"{request.path.rstrip('/')}/{query.get('prefix', [''])[0]}"
        sent = self.read_body()
        with self.server.lock:
            request.fault = self.server.fault(request)
            self.server.requests.append(request)
        if request.fault == "stall":
            self.server.closing.wait()
            return
        time.sleep(self.server.latency)

        if request.fault in ERRORS:
            request.status, code = ERRORS[request.fault]
            body = f"<Error><Code>{code}</Code><Message>{code}</Message></Error>".encode()
            headers = {"content-type": "application/xml", "content-length": str(len(body))}
        else:
            request.status, headers, body = self.forward(sent)
        if self.command == "HEAD":
            body = b""
        if request.fault == "cut":
            body = body[: len(body) // 2]
        request.bytes, request.end = len(body), time.monotonic()
        self.send_response_only(request.status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)
        if request.fault == "cut":
            self.close_connection = True
            self.connection.shutdown(socket.SHUT_RDWR)

    def do_CONNECT(self) -> None:
        """Tunnels to the upstream server, whatever host is asked for."""
        with self.server.lock:
            self.server.requests.append(Request("CONNECT", self.path, time.monotonic()))
        self.close_connection = True
        with socket.create_connection(("127.0.0.1", self.server.upstream_port)) as upstream:
            self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            peers = {self.connection: upstream, upstream: self.connection}
            while True:
                for ready in select.select(list(peers), [], [])[0]:
                    if not (data := ready.recv(65536)):
                        return
                    peers[ready].sendall(data)

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = relay

    def read_body(self) -> bytes:
        """As it was sent, with the framing of its chunks."""
        if self.headers["Transfer-Encoding"] != "chunked":
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        parts = []
        while True:
            parts.append(self.rfile.readline())
            size = int(parts[-1].split(b";")[0], 16)
            parts.append(self.rfile.read(size + 2))
            if size == 0:
                return b"".join(parts)

    def forward(self, sent: bytes) -> tuple[int, dict[str, str], bytes]:
        # The signature covers the path and the headers, Host among them, so all go unchanged.
        self.upstream.putrequest(self.command, self.path, skip_host=True, skip_accept_encoding=True)
        for name, value in self.headers.items():
            self.upstream.putheader(name, value)
        self.upstream.endheaders(sent)
        response = self.upstream.getresponse()
        body = response.read()
        headers = {name.lower(): value for name, value in response.getheaders()}
        headers.pop("transfer-encoding", None)
        if self.server.stops_time:
            headers["last-modified"] = "Tue, 05 Mar 2024 09:00:00 GMT"
            body = re.sub(rb"(?<=<LastModified>)[^<]+", b"2024-03-05T09:00:00.000Z", body)
        if "list-type" in self.path:
            body = self.server.rewrite_listing(body)
            if b"<ListBucketResult" in body:
                response.status = 200
        if self.command != "HEAD":
            headers["content-length"] = str(len(body))
        return response.status, headers, body
