"""Serves a page of the workspace as its host would. From a `file:` address, `/style.css` and modules do not load."""

import re
import threading
from functools import cache, partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import quote

WORKSPACE = Path("/workspace")
FROM_OTHERS = ("mail", "forms", "downloads")
"""Their pages are opened as files, whose scripts cannot read the files beside them."""


class Handler(SimpleHTTPRequestHandler):
    def log_message(self, *_: object) -> None:
        """The standard streams belong to the driver."""

    def end_headers(self) -> None:
        self.send_header("Cache-Control", "no-store")
        super().end_headers()

    def translate_path(self, path: str) -> str:
        found = super().translate_path(path)
        return f"{found}.html" if not Path(found).exists() and Path(f"{found}.html").exists() else found


def address(given: str) -> str:
    """Of a URL, a host's name or a path. Raises FileNotFoundError for a path that leads nowhere."""
    if "://" in given or given.startswith(("about:", "data:")):
        return given
    name = re.split(r"[?#]", given)[0]
    path = (WORKSPACE / name.replace("~/", f"{Path.home()}/", 1)).resolve()
    file = path / "index.html" if len(name) < 250 and path.is_dir() else path
    if len(name) < 250 and file.is_file():
        return _served(file) + given[len(name) :]
    first = name.partition("/")[0]
    if re.fullmatch(r"(localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1\])(:\d+)?", first):
        return f"http://{given}"
    if re.search(r"\w[.:]\w", first) and not first.endswith((".html", ".htm", ".svg", ".pdf")):
        return f"https://{given}"
    raise FileNotFoundError(f"There is no file {file}.")


def _served(file: Path) -> str:
    folders = [folder for folder in file.parents if WORKSPACE in folder.parents]
    if not file.is_relative_to(WORKSPACE) or (folders and folders[-1].name in FROM_OTHERS):
        return file.as_uri()
    sites = [folder for folder in folders if (folder / "index.html").exists()]
    root = (sites or folders or [WORKSPACE])[-1]
    return f"http://localhost:{_port(root)}/{quote(str(file.relative_to(root)))}"


@cache
def _port(root: Path) -> int:
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=str(root)))
    server.handle_error = lambda *_: None  # type: ignore[method-assign]
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server.server_port
