"""A web server on loopback for the atlas's upstream files, which fails in the way that a path asks for."""

import ssl
import subprocess
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

# The second to be fetched, so that one has arrived by then.
SPOILED = "ICBM152_adult.tt.gz"


class Handler(BaseHTTPRequestHandler):
    """Answers /WAY/NAME."""

    def do_GET(self):
        _, way, name = self.path.split("/")
        self.server.paths.append(self.path)
        file = self.server.folder / name
        body = file.read_bytes()
        if way != "moved" and name != SPOILED:
            way = "sound"
        moves = {
            "moved": f"/sound/{name}",
            "circle": self.path,
            "to-file": file.as_uri(),
            "to-http": f"http://127.0.0.1:{self.server.server_port}/sound/{name}",
        }
        if way in moves:
            self.answer(302, b"", Location=moves[way])
        elif way == "missing":
            self.answer(404, b"Not here")
        elif way == "cut":
            self.answer(200, body[:100_000], length=len(body))
        elif way == "cut-unsized":
            self.answer(200, body[:100_000], length=False)
        elif way == "changed":
            self.answer(200, body[:-1] + bytes([body[-1] ^ 1]))
        elif way == "larger":
            self.answer(200, b"", length=10**12)
        elif way in ("endless", "stalled"):
            self.answer(200, body * 2 if way == "endless" else body[:100_000], length=False)
            self.server.is_waiting.set()
            # Until curl hangs up.
            with suppress(OSError):
                self.rfile.read(1)
        else:
            self.answer(200, body)

    def answer(self, status, body, length=None, **headers):
        self.send_response(status)
        if length is not False:
            self.send_header("Content-Length", str(length or len(body)))
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        with suppress(OSError):
            self.wfile.write(body)

    def log_message(self, *_):
        pass


def make_certificate(file):
    """Writes a self-signed one for loopback, with its key."""
    request = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*request.split(), "-keyout", file, "-out", file], check=True, capture_output=True)
    return file


@contextmanager
def serving_files(folder, certificate=None):
    """The server has its `address`, and the `paths` that were asked for."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.folder, server.paths, server.is_waiting = folder, [], threading.Event()
        server.address = f"{'https' if certificate else 'http'}://127.0.0.1:{server.server_port}"
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
