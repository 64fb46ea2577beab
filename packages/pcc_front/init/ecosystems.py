"""Finding the parts of a project: each folder that a package manager looks after."""

from collections.abc import Callable
from typing import NamedTuple

from pcc_front.init import node, python
from pcc_front.init.project import Folder, Part

KNOWN = "uv, Poetry, pip, npm, pnpm, Yarn, Bun, Cargo, Go, Bundler, Make or just"


class _Ecosystem(NamedTuple):
    manifests: tuple[str, ...]
    own_project: tuple[str, ...]
    """With one of these, a folder is a project of its own even inside another of its kind."""
    read: Callable[[Folder], Part | None]


def _cargo(folder: Folder) -> Part:
    lock = folder.first("Cargo.lock")
    locked, workspace = " --locked" * bool(lock), "workspace" in folder.toml("Cargo.toml")
    test = f"cargo test{' --workspace' * workspace}{locked}"
    # With --workspace it adds what is missing, and upgrades nothing.
    return Part("cargo", f"cargo fetch{locked}", test, lock, "cargo update --workspace")


def _go(folder: Folder) -> Part:
    test = "go test ./..." if any(name.endswith(".go") for name in folder.files) else None
    return Part("go", "go mod download", test, folder.first("go.sum"), "go mod tidy")


def _bundler(folder: Folder) -> Part:
    test = None
    if any(name.endswith("_spec.rb") for name in folder.files):
        test = "bundle exec rspec"
    elif any(name.startswith("test/") and name.endswith(".rb") for name in folder.files):
        rake = "bundle exec rake test" if folder.has("Rakefile") else None
        test = "bin/rails test" if folder.has("bin/rails") else rake
    # A box's user cannot write where the system keeps its gems.
    in_a_box = 'bundle config set --global path "$HOME/.gems" && bundle install'
    lock = folder.first("Gemfile.lock")
    return Part("bundle", "bundle install", test, lock, "bundle lock", box_setup=in_a_box)


_ECOSYSTEMS = (
    _Ecosystem(python.MANIFESTS, python.LOCKS, python.read),
    _Ecosystem(node.MANIFESTS, node.LOCKS, node.read),
    _Ecosystem(("Cargo.toml",), ("Cargo.lock",), _cargo),
    _Ecosystem(("go.mod",), ("go.mod",), _go),
    _Ecosystem(("Gemfile",), ("Gemfile.lock",), _bundler),
)


def parts(top: Folder) -> list[tuple[str, Part]]:
    """Return each part with its folder. A workspace's members belong to the workspace's part."""
    found: list[tuple[str, Part]] = []
    for ecosystem in _ECOSYSTEMS:
        outer: list[str] = []
        for folder in top.with_any(*ecosystem.manifests):
            is_inside = any(not path or folder.path.startswith(f"{path}/") for path in outer)
            if is_inside and not folder.first(*ecosystem.own_project):
                continue
            if part := ecosystem.read(folder):
                outer.append(folder.path)
                found.append((folder.path, part))
    return found
