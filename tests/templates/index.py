"""An npm registry and a Python index on loopback, for the real clients.

They serve what is installed for these tests, packed up again as it is asked for.
"""

import io
import json
import re
import tarfile
import threading
import zipfile
from contextlib import contextmanager
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib import metadata
from urllib.parse import unquote

from support import world

NODE_MODULES = world.NODE_COMMANDS.parent


@contextmanager
def serving():
    """Yields the server, with `requests` (path, Authorization) and the user's `variables`."""
    server = _Server(("127.0.0.1", 0), _Handler)
    server.host, server.requests = f"127.0.0.1:{server.server_port}", []
    server.variables = {
        "NPM_CONFIG_REGISTRY": f"http://{server.host}/npm/",
        "PIP_INDEX_URL": f"http://{server.host}/simple/",
    }
    threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
    try:
        yield server
    finally:
        server.shutdown()
        server.server_close()


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def do_GET(self):
        self.server.requests.append((self.path, self.headers["Authorization"]))
        kind, _, name = unquote(self.path).strip("/").partition("/")
        try:
            status, (content_type, body) = 200, self.content(kind, name)
        except (KeyError, metadata.PackageNotFoundError):
            status, content_type, body = 404, "application/json", b"{}"
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def content(self, kind, name):
        if kind == "simple":
            file = wheel(name)[0]
            return "text/html", f'<!DOCTYPE html><a href="/wheel/{name}/{file}">{file}</a>'.encode()
        if kind == "wheel":
            return "application/zip", wheel(name.partition("/")[0])[1]
        if kind == "tarball":
            name, _, version = name.removesuffix(".tgz").rpartition("/")
            return "application/gzip", _tarball(_node_packages()[name][version][0])
        place = f"http://{self.server.host}/tarball/{name}"
        versions = {
            version: manifest | {"dist": {"tarball": f"{place}/{version}.tgz"}}
            for version, (_, manifest) in _node_packages()[name].items()
        }
        packument = {"name": name, "versions": versions, "dist-tags": {"latest": max(versions)}}
        return "application/json", json.dumps(packument).encode()


@cache
def _node_packages():
    found = {}
    for path in json.loads((NODE_MODULES / ".package-lock.json").read_text())["packages"]:
        if (folder := NODE_MODULES.parent / path).is_dir():
            manifest = json.loads((folder / "package.json").read_text())
            found.setdefault(manifest["name"], {})[manifest["version"]] = folder, manifest
    return found


@cache
def _tarball(folder):
    def own(entry):
        return None if entry.name == "package/node_modules" else entry

    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz", compresslevel=0) as tar:
        tar.add(folder, "package", filter=own)
    return buffer.getvalue()


@cache
def wheel(name):
    """The file's name and its bytes."""
    installed, buffer = metadata.distribution(name), io.BytesIO()
    stem = f"{re.sub(r'[-_.]+', '_', installed.name)}-{installed.version}"
    generated = {entry.name for entry in installed.entry_points}
    with zipfile.ZipFile(buffer, "w") as archive:
        for file in installed.files:
            if file.parts[0] != ".." and file.suffix != ".pyc":
                archive.write(file.locate(), str(file))
            elif file.parent.name == "bin" and file.name not in generated:
                archive.write(file.locate(), f"{stem}.data/scripts/{file.name}")
    tag = re.findall(r"(?m)^Tag: (.*)", installed.read_text("WHEEL"))[-1]
    return f"{stem}-{tag}.whl", buffer.getvalue()
