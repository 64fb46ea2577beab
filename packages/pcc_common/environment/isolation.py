"""Finding what would make a command run another checkout's code, and redirecting it."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

from pcc_common.environment import node_links, other_checkouts, overlays, python_installs
from pcc_common.environment.other_checkouts import Elsewhere
from pcc_common.system import files
from pcc_common.vcs import git
from pcc_common.vcs.repos import Checkout

Env = Mapping[str, str]

_SEARCH_PATHS = (
    "PYTHONPATH MYPYPATH NODE_PATH RUBYLIB PERL5LIB CLASSPATH GOPATH CPATH LIBRARY_PATH "
    "LD_LIBRARY_PATH DYLD_LIBRARY_PATH PKG_CONFIG_PATH CMAKE_PREFIX_PATH JULIA_LOAD_PATH "
    "BUNDLE_GEMFILE CARGO_TARGET_DIR GOWORK JULIA_PROJECT PIPENV_PIPFILE UV_PROJECT "
    "UV_WORKING_DIRECTORY PIXI_PROJECT_MANIFEST COMPOSE_FILE npm_config_local_prefix"
)
_BUILD_FOLDERS = {"build", "_build", ".build", "dist", "out", "target", "zig-out"}
_INSTALLS = r"\b(pip3?|setup\.py|flit|maturin)\b(?!.*--user)"
_OWN_SET_UP = "Let worktree.postCreate install into each checkout instead."


class Leak(NamedTuple):
    """One way in which a command in a checkout would run the code of OWNER."""

    what: str
    owner: Checkout
    cure: str

    def __str__(self) -> str:
        return f"{self.what} leads to the code in {self.owner.path}. {self.cure}"


def redirected(
    checkout: Checkout, env: Env, command: str | None = None, *, quick: bool = False
) -> dict[str, str]:
    """Return ENV with all that led to another checkout leading to CHECKOUT.

    A COMMAND may install things, so it gets an overlay over an active Python environment even if
    that holds only tools. QUICK, for a launch, passes over the system's Python and links on PATH.
    """
    new = dict(env)
    for name in _SEARCH_PATHS.split():
        if name in env:
            entries = ((e, other_checkouts.locate_code(e, checkout)) for e in env[name].split(":"))
            new[name] = ":".join(place.ours if place else entry for entry, place in entries)
    if os.path.isabs(env.get("UV_PROJECT_ENVIRONMENT", "")):
        del new["UV_PROJECT_ENVIRONMENT"]  # uv would install every checkout into that one.
    if f"/{overlays.FOLDER}/" in env.get("VIRTUAL_ENV", ""):
        del new["VIRTUAL_ENV"]
    folders, first = [], True
    for folder in _path(env):
        if python := python_installs.interpreter(folder):
            own = _own_environments(python, checkout, env, command if first else None, quick)
            folders += [f"{prefix}/bin" for prefix in own]
            if own and (first or env.get("VIRTUAL_ENV") == os.path.dirname(folder)):
                new["VIRTUAL_ENV"] = own[0]
            first = False
        folders += _own_folders(folder, checkout)
    linked = () if quick else _linked_commands(folders, checkout)
    if launchers := {name: _launcher(path, checkout) for name, path, _ in linked}:
        folders.insert(0, overlays.write_launchers(checkout, launchers))
    if "PATH" in env:
        new["PATH"] = ":".join(dict.fromkeys(folders))
    return new


def leaks(checkout: Checkout, env: Env) -> Iterator[Leak]:
    """Yield what in ENV, left as it is, leads a command in CHECKOUT to another checkout."""
    for name in _SEARCH_PATHS.split():
        for entry in env.get(name, "").split(":"):
            if place := other_checkouts.locate_code(entry, checkout):
                yield Leak(name, place.owner, f"Put {place.ours} in place of {entry}.")
    folders = env.get("PATH", "").split(":")
    if python := next(filter(None, map(python_installs.interpreter, folders)), None):
        cure = "Deactivate it, and install the project into an environment of this checkout's own."
        yield from _python_leaks(os.path.dirname(os.path.dirname(python)), checkout, cure)
    for folder in folders:
        if (place := other_checkouts.locate_code(folder, checkout)) and _is_project(place):
            yield Leak("PATH", place.owner, f"Put {place.ours} in place of {folder}.")
    for name, _, owner in _linked_commands(folders, checkout):
        yield Leak(f"the command {name}", owner, "Run this checkout's own by its path.")


def lasting_leaks(checkout: Checkout, env: Env, command: str = "") -> Iterator[Leak]:
    """Yield the leaks that no change to the environment can stop."""
    for prefix in python_installs.environments_in(checkout.path):
        yield from _python_leaks(prefix, checkout, f"Remove {prefix}. {_OWN_SET_UP}")
    for prefix in _named_environments(command, checkout, env):
        cure = "Activate it before you run pcc, and name its programs without a path."
        yield from _python_leaks(prefix, checkout, cure)
    own = node_links.own_folders(checkout)
    for folder in [*own, *node_links.inherited_folders(checkout, env.get("NODE_PATH", ""))]:
        for name, place in node_links.from_elsewhere(folder, checkout).items():
            if folder in own or not any(os.path.exists(f"{near}/{name}") for near in own):
                yield Leak(f"{folder}/{name}", place.owner, _OWN_SET_UP)


def notice(checkout: Checkout, env: Env) -> str | None:
    """Return what an agent in CHECKOUT must know about its environment, if anything."""
    if checkout.is_main and not os.path.isdir(f"{checkout.git_dir}/worktrees"):
        return None
    every = (*lasting_leaks(checkout, env), *leaks(checkout, env))
    if found := {leak.what: leak for leak in every}:
        warning = "Tests run here would import another checkout's code, not yours: "
        return warning + " ".join(map(str, list(found.values())[:3]))
    if python := overlays.shared_python(f"{env.get('VIRTUAL_ENV', '/')}/bin"):
        return (
            f"The environment of {python} is shared with another checkout, so you have your own on "
            "top of it ($VIRTUAL_ENV), which imports this checkout. Do not activate the shared one."
        )
    return None


def _path(env: Env) -> list[str]:
    """Return the entries of PATH, less those that `redirected` added for some checkout."""
    folders = env.get("PATH", "").split(":")
    return [folder for folder in folders if f"/{overlays.FOLDER}/" not in folder]


def _own_environments(
    python: str, checkout: Checkout, env: Env, command: str | None, quick: bool
) -> list[str]:
    """Return the environments that go before PYTHON's on PATH."""
    prefix = os.path.dirname(os.path.dirname(python))
    place = other_checkouts.locate(prefix, checkout)
    if not place and files.is_within(os.path.realpath(prefix), checkout.path):
        return []
    is_searched = not quick or other_checkouts.is_environment(prefix)
    if is_searched and any(_python_leaks(prefix, checkout, "")):
        overlay = overlays.make(python, checkout)
        # Set-up may have given this checkout an environment at the same place.
        if place and other_checkouts.is_environment(place.ours) and not os.path.islink(place.ours):
            return [place.ours, overlay]
        return [overlay]
    active = env.get("VIRTUAL_ENV", "")
    is_active = prefix in (active, env.get("CONDA_PREFIX")) or f"/{overlays.FOLDER}/" in active
    may_install = command is not None and (is_active or re.search(_INSTALLS, command))
    if may_install or overlays.has_packages(overlays.path_of(python, checkout)):
        return [overlays.make(python, checkout)]
    return []


def _own_folders(folder: str, checkout: Checkout) -> list[str]:
    """Return what stands for FOLDER on PATH. A folder of tools stays, behind our own."""
    place = other_checkouts.locate(folder, checkout)
    if not place or other_checkouts.is_environment(os.path.dirname(folder)):
        return [folder]
    is_project = other_checkouts.locate_code(folder, checkout) and _is_project(place)
    return [place.ours] if is_project else [place.ours, folder]


def _is_project(place: Elsewhere) -> bool:
    """Whether a path is tracked or built, and so is not a tool that was only installed there."""
    listing = ("--literal-pathspecs", "ls-files", "--", place.relative)
    is_built = not _BUILD_FOLDERS.isdisjoint(place.relative.split("/"))
    return is_built or bool(git.ask(place.owner.path, *listing))


def _linked_commands(folders: list[str], checkout: Checkout) -> Iterator[tuple[str, str, Checkout]]:
    """Yield the name, real path and checkout of each command that links to another's code.

    `npm link` makes such links, and so do pipx and uv for a tool that is installed editable.
    """
    seen: set[str] = set()
    owners: dict[str, Checkout | None] = {}
    for folder in dict.fromkeys(map(os.path.realpath, filter(os.path.isabs, folders))):
        with suppress(OSError):
            for entry in list(os.scandir(folder)):
                if entry.name not in seen and entry.is_symlink() and _leads_far(entry.path):
                    real = os.path.realpath(entry.path)
                    if (home := os.path.dirname(real)) not in owners:
                        owners[home] = _owner_of_command(real, checkout)
                    if (owner := owners[home]) and os.access(real, os.X_OK):
                        yield entry.name, real, owner
                seen.add(entry.name)


def _leads_far(link: str) -> bool:
    """Whether LINK may lead to a checkout. The system's hundreds of links are passed over."""
    target = os.readlink(link)
    is_packaged = link.startswith(("/usr/bin/", "/usr/sbin/")) or target.startswith("../Cellar/")
    return "node_modules/" in target or ("/" in target and not is_packaged)


def _owner_of_command(path: str, checkout: Checkout) -> Checkout | None:
    prefix = os.path.dirname(os.path.dirname(path))
    if os.path.exists(f"{prefix}/pyvenv.cfg"):
        return next((leak.owner for leak in _python_leaks(prefix, checkout, "")), None)
    place = other_checkouts.locate_code(path, checkout)
    return place.owner if place and _is_project(place) else None


def _launcher(path: str, checkout: Checkout) -> bytes:
    """Return a script that runs CHECKOUT's version of the command at PATH."""
    folder, name = os.path.split(path)
    if os.path.exists(f"{folder}/../pyvenv.cfg"):
        return overlays.launcher(f"{overlays.make(f'{folder}/python', checkout)}/bin/{name}")
    place = other_checkouts.locate(path, checkout)
    assert place is not None
    with open(path, "rb") as file:
        first = file.readline(256)
    # `npm link` made the other checkout's file executable, which ours may not be.
    program = os.fsdecode(first[2:]).split() if first.startswith(b"#!") else []
    return overlays.launcher(*program, place.ours)


def _python_leaks(prefix: str, checkout: Checkout, cure: str) -> Iterator[Leak]:
    found = python_installs.from_elsewhere(python_installs.site_folders(prefix), checkout)
    for owner in dict.fromkeys(place.owner for place in found.values()):
        yield Leak(f"the Python environment {prefix}", owner, cure)


def _named_environments(command: str, checkout: Checkout, env: Env) -> Iterator[str]:
    """Yield the Python environments that COMMAND enters by itself, by a path or by conda."""
    import shlex

    words: list[str] = []
    with suppress(ValueError):
        words = shlex.split(command)
    known = os.fsdecode(files.read(os.path.expanduser("~/.conda/environments.txt")) or b"")
    uses_conda = re.search(r"conda|mamba", command)
    for given in words:
        word = re.sub(r"\$\{?(\w+)\}?", lambda name: env.get(name[1], ""), given.strip("();&"))
        word = os.path.expanduser(word)
        prefix = os.path.normpath(os.path.join(checkout.path, re.sub(r"/bin/[^/]+$", "", word)))
        if "/" in word and other_checkouts.is_environment(prefix):
            yield prefix
        elif uses_conda:
            yield from (line for line in known.splitlines() if os.path.basename(line) == word)
