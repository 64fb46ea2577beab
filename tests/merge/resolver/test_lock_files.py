"""Lock files that the real package managers wrote, merged, and given back to them to check.

Every package is made here. `left`, `right` and `user` need `shared` 1, and `newer` needs 2.
"""

import base64
import hashlib
import io
import json
import os
import shutil
import subprocess
import tarfile
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from pcc_merge.resolver import merge
from support import world

PACKAGES = [
    ("shared", 1, {}),
    ("shared", 2, {}),
    ("left", 1, {"shared": 1}),
    ("lone", 1, {}),
    ("newer", 1, {"shared": 2}),
    ("right", 1, {"shared": 1}),
    ("user", 1, {"shared": 1}),
]
# The tests' HOME is not the one in which rustup keeps its toolchains.
RUSTUP_HOME = os.environ.get("RUSTUP_HOME", os.path.expanduser("~/.rustup"))


def run(*command):
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())


class Uv:
    lock = "uv.lock"

    def __init__(self, folder, address):
        for name, version, needs in PACKAGES:
            wheel, info = io.BytesIO(), f"{name}-{version}.0.dist-info"
            requires = "".join(f"Requires-Dist: {n}=={v}.0\n" for n, v in needs.items())
            with zipfile.ZipFile(wheel, "w") as archive:
                head = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}.0\n"
                archive.writestr(f"{info}/METADATA", head + requires)
                archive.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nTag: py3-none-any\n")
            write(folder / f"{name}-{version}.0-py3-none-any.whl", wheel.getvalue())
        self.options = "--offline", "--no-index", "--find-links", str(folder)

    def declare(self, needs, dev):
        project = f'name = "app"\nversion = "1"\nrequires-python = ">=3.11"\ndependencies = {needs}'
        group = f"[dependency-groups]\ndev = {dev}\n" if dev else ""
        write(Path("pyproject.toml"), f"[project]\n{project}\n{group}")

    def update(self):
        run("uv", "lock", *self.options)

    def check(self):
        run("uv", "lock", "--locked", *self.options)


class Cargo:
    lock = "Cargo.lock"

    def __init__(self, folder, address):
        world.needs("cargo")
        os.environ["RUSTUP_HOME"] = RUSTUP_HOME
        for name, version, needs in PACKAGES:
            crate = folder / f"{name}-{version}"
            self._crate(crate, name, version, needs, ())
            digest = hashlib.sha256(crate.name.encode()).hexdigest()
            write(crate / ".cargo-checksum.json", json.dumps({"files": {}, "package": digest}))
        sources = f'[source.crates-io]\nreplace-with = "v"\n[source.v]\ndirectory = "{folder}"\n'
        write(Path(".cargo/config.toml"), sources)

    def _crate(self, folder, name, version, needs, dev):
        lines = ["[package]", f'name = "{name}"', f'version = "{version}.0.0"', 'edition = "2021"']
        lines += ["[dependencies]", *(f'{n} = "{v}"' for n, v in needs.items())]
        lines += ["[dev-dependencies]", *(f'{n} = "1"' for n in dev)]
        write(folder / "Cargo.toml", "\n".join(lines))
        write(folder / "src/lib.rs", "")

    def declare(self, needs, dev):
        self._crate(Path(), "app", 1, dict.fromkeys(needs, 1), dev)

    def update(self, *strict):
        run("cargo", "metadata", "--offline", "--format-version=1", *strict)

    def check(self):
        self.update("--locked")


class Npm:
    lock = "package-lock.json"

    def __init__(self, folder, address):
        world.needs("npm")
        listed = {}
        for name, version, needs in PACKAGES:
            manifest = {"name": name, "version": f"{version}.0.0"}
            manifest |= {"dependencies": {n: f"{v}.0.0" for n, v in needs.items()}}
            packed, text = io.BytesIO(), json.dumps(manifest).encode()
            with tarfile.open(fileobj=packed, mode="w:gz") as archive:
                member = tarfile.TarInfo("package/package.json")
                member.size = len(text)
                archive.addfile(member, io.BytesIO(text))
            write(folder / f"{name}-{version}.tgz", packed.getvalue())
            digest = base64.b64encode(hashlib.sha512(packed.getvalue()).digest()).decode()
            dist = {"tarball": f"{address}/{name}-{version}.tgz", "integrity": f"sha512-{digest}"}
            listed.setdefault(name, {})[manifest["version"]] = manifest | {"dist": dist}
        for name, versions in listed.items():
            page = {"name": name, "dist-tags": {"latest": max(versions)}, "versions": versions}
            write(folder / name, json.dumps(page))
        write(Path(".npmrc"), f"registry={address}\naudit=false\nfund=false\nupdate-notifier=false")

    def declare(self, needs, dev):
        kinds = {"dependencies": needs, "devDependencies": dev}
        lists = {kind: dict.fromkeys(sorted(names), "^1.0.0") for kind, names in kinds.items()}
        write(Path("package.json"), json.dumps({"name": "app", **lists}, indent=2))

    def update(self):
        run("npm", "install", "--package-lock-only")

    def check(self):
        run("npm", "ci")
        shutil.rmtree("node_modules")


class Pnpm(Npm):
    lock = "pnpm-lock.yaml"

    def update(self):
        run(world.needs_npm("pnpm"), "install", "--lockfile-only", "--no-frozen-lockfile")

    def check(self):
        run(world.needs_npm("pnpm"), "install", "--frozen-lockfile")
        shutil.rmtree("node_modules")


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture(params=[Uv, Cargo, Npm, Pnpm])
def tool(request, scratch, monkeypatch):
    (scratch / "app").mkdir()
    monkeypatch.chdir(scratch / "app")
    handler = partial(Quiet, directory=scratch / "registry")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        tool = request.param(scratch / "registry", f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield tool
        server.shutdown()


def locked(tool, start, needs, dev=()):
    """The lock file that the tool makes of START for these dependencies."""
    path = Path(tool.lock)
    path.write_bytes(start) if start else path.unlink(missing_ok=True)
    tool.declare(needs, [*dev])
    tool.update()
    return path.read_bytes()


def test_additions_merge_as_the_tool_would_write_them_and_an_unmet_need_is_left(tool):
    base = locked(tool, None, ["lone"])
    ours = locked(tool, base, ["lone", "user"])
    theirs = locked(tool, base, ["left", "lone", "right"])
    result = merge(base, ours, theirs, tool.lock)
    assert {conflict.strategy for conflict in result.conflicts} == {"lockfile"}
    Path(tool.lock).write_bytes(result.content)
    tool.declare(["left", "lone", "right", "user"], [])
    tool.check()
    assert result.content == locked(tool, base, ["left", "lone", "right", "user"])

    # One side drops `shared` with its last user, and the other adds a package that needs it.
    result = merge(ours, base, locked(tool, ours, ["lone", "right", "user"]), f"web/{tool.lock}")
    assert not result.resolved
    assert "shared" in result.conflicts[0].explanation
    assert f'land.regenerate to {{"web/{tool.lock}": "cd web && ' in result.advice
    assert result.advice in result.conflicts[0].explanation


@pytest.mark.parametrize("tool", [Uv, Cargo], indirect=True)
def test_two_versions_of_one_package_are_left(tool):
    base = locked(tool, None, [])
    result = merge(base, *(locked(tool, base, [name]) for name in ("left", "newer")), tool.lock)
    assert not result.resolved
    assert "shared" in result.conflicts[0].explanation


@pytest.mark.parametrize("tool", [Uv], indirect=True)
def test_the_first_dependency_and_the_first_group(tool):
    base = locked(tool, None, [])
    result = merge(base, locked(tool, base, [], ["lone"]), locked(tool, base, ["left"]), tool.lock)
    assert result.content == locked(tool, base, ["left"], ["lone"])


@pytest.mark.parametrize("tool", [Npm], indirect=True)
def test_a_package_that_production_needs_is_not_left_marked_for_development(tool):
    base = locked(tool, None, ["left", "lone"])
    sides = locked(tool, base, ["lone"], ["left"]), locked(tool, base, ["left", "lone", "user"])
    result = merge(base, *sides, tool.lock)
    assert not result.resolved
    assert "marked as dev" in result.conflicts[0].explanation


def poetry(names, content_hash):
    package = '[[package]]\nname = "{}"\nversion = "1"\npython-versions = "*"\nfiles = []\n\n'
    text = "# Made by Poetry.\n\n" + "".join(map(package.format, names))
    return f'{text}[metadata]\nlock-version = "2.1"\ncontent-hash = "{content_hash}"\n'.encode()


def test_poetrys_hash_of_the_manifest_is_never_made_up():
    base, ours = poetry("a", 0), poetry("ac", 1)
    assert merge(base, ours, poetry("ab", 0), "poetry.lock").content == poetry("abc", 1)
    result = merge(base, ours, poetry("ab", 2), "poetry.lock")
    assert not result.resolved
    assert "content-hash" in result.conflicts[0].explanation
    assert '"poetry lock"' in result.advice


@pytest.mark.parametrize("name", ["yarn.lock", "package-lock.json", "pnpm-lock.yaml", "uv.lock"])
def test_what_cannot_be_checked_is_left_with_the_way_out(name):
    result = merge(b"[0]\n", b"[0, 1]\n", b"[0, 2]\n", name)
    assert not result.resolved
    assert f'land.regenerate to {{"{name}": ' in result.conflicts[0].explanation
