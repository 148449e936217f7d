"""The report on the loopback address, so that a review is saved straight into its folder."""

import json
import mimetypes
import re
import sys
import threading
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from retina_monai.batch import layout
from retina_monai.batch.measuring import measure_folder, open_finished
from retina_monai.errors import InputError, printable
from retina_monai.review.file import FORMAT, LARGEST_REVIEW, parse_review

HOST = "127.0.0.1"
_VIEWER_FILE = re.compile(rf"{layout.REPORT_FILES}/[0-9a-f]+/\w+\.\w+")
#: The tables are made again once nothing has been saved for this many seconds.
_PAUSE = 3.0


class ReviewServer(ThreadingHTTPServer):
    """Serves one output folder. Closing it brings the tables up to date."""

    def __init__(self, out: Path, port: int) -> None:
        self.folder, _ = open_finished(out)
        self._timer: threading.Timer | None = None
        self._timing, self._measuring = threading.Lock(), threading.Lock()
        self._is_behind = False
        super().__init__((HOST, port), _Handler)

    @property
    def address(self) -> str:
        return f"http://{HOST}:{self.server_port}/"

    def measure_soon(self) -> None:
        with self._timing:
            self._is_behind = True
            if self._timer:
                self._timer.cancel()
            self._timer = threading.Timer(_PAUSE, self._measure)
            self._timer.start()

    def server_close(self) -> None:
        super().server_close()
        if self._timer:
            self._timer.cancel()
        self._measure()

    def _measure(self) -> None:
        with self._measuring:
            if not self._is_behind:
                return
            self._is_behind = False
            try:
                measure_folder(self.folder.path)
            except (InputError, OSError) as error:
                self._is_behind = True
                print(
                    printable(f"The review is saved, but the tables lack it: {error}"),
                    file=sys.stderr,
                )


class _Handler(BaseHTTPRequestHandler):
    server: ReviewServer
    timeout = 30

    def do_GET(self) -> None:
        if not self._is_own():
            return self.send_error(HTTPStatus.FORBIDDEN)
        name = urlsplit(self.path).path.removeprefix("/") or layout.REPORT
        path = self.server.folder.path / name
        if name == layout.REVIEW:
            entries = {
                name: vars(entry) for name, entry in self.server.folder.review.read().items()
            }
            return self._send(name, json.dumps({"format": FORMAT, "photographs": entries}).encode())
        if (name in layout.SUMMARIES or _VIEWER_FILE.fullmatch(name)) and path.is_file():
            return self._send(name, path.read_bytes())
        return self.send_error(HTTPStatus.NOT_FOUND)

    def do_POST(self) -> None:
        if not self._is_own() or self.headers.get_content_type() != "application/json":
            return self.send_error(HTTPStatus.FORBIDDEN)
        if self.path != f"/{layout.REVIEW}":
            return self.send_error(HTTPStatus.NOT_FOUND)
        length = self.headers.get("Content-Length", "")
        if not length.isdecimal() or int(length) > LARGEST_REVIEW:
            return self.send_error(HTTPStatus.CONTENT_TOO_LARGE)
        try:
            self.server.folder.review.merge(parse_review(self.rfile.read(int(length))))
        except (InputError, OSError) as error:
            return self.send_error(HTTPStatus.BAD_REQUEST, explain=str(error))
        self.server.measure_soon()
        return self._send(layout.REVIEW, b"{}")

    def log_message(self, format: str, *args: Any) -> None:
        """A line for every thumbnail would bury what matters."""

    def _is_own(self) -> bool:
        """Another site's page can send requests here, or have its name resolve to this address."""
        host = self.headers.get("Host", "")
        return (
            host in (f"{name}:{self.server.server_port}" for name in (HOST, "localhost"))
            and self.headers.get("Origin") in (None, f"http://{host}")
            and self.headers.get("Sec-Fetch-Site") in (None, "none", "same-origin")
        )

    def _send(self, name: str, content: bytes) -> None:
        self.send_response(HTTPStatus.OK)
        headers = {
            "Content-Type": mimetypes.guess_file_type(name)[0] or "application/octet-stream",
            "Content-Length": str(len(content)),
            "Cache-Control": "no-store",
            "Cross-Origin-Resource-Policy": "same-origin",
            "X-Content-Type-Options": "nosniff",
            "X-Frame-Options": "DENY",
        }
        for header in headers.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(content)
