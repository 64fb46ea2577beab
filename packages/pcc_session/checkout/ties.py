"""Keeping a workspace and the other checkouts from depending on each other's folders."""

import os
import shutil
from collections.abc import Collection, Iterator
from contextlib import suppress

from pcc_common.environment import node_links, other_checkouts, overlays, python_installs
from pcc_common.errors import PccError
from pcc_common.system import files, log
from pcc_common.vcs import git
from pcc_common.vcs.repos import Checkout
from pcc_common.work import template_files

_TEXT_UP_TO = 1 << 20


def adopt(checkout: Checkout, made: Collection[str]) -> None:
    """Make the virtualenvs and links that were copied or made in CHECKOUT lead to CHECKOUT."""
    main = checkout.repo.root
    nested = (os.path.dirname(path) for path in made if path.endswith("/pyvenv.cfg"))
    prefixes = python_installs.environments_in(checkout.path)
    for prefix in {*prefixes, *(f"{checkout.path}/{folder}" for folder in nested)}:
        if os.path.realpath(prefix) == prefix and os.path.exists(f"{prefix}/pyvenv.cfg"):
            for path in (*_entries(f"{prefix}/bin"), *_install_files(prefix)):
                if files.is_within(path, prefix):
                    _rewrite(path, main, checkout.path)
    for folder in node_links.own_folders(checkout):
        if os.path.realpath(folder) == folder:
            for name, place in node_links.from_elsewhere(folder, checkout).items():
                with suppress(OSError):
                    if os.path.realpath(os.path.dirname(f"{folder}/{name}")).startswith(folder):
                        node_links.relink(f"{folder}/{name}", place.ours)


def release(checkout: Checkout, *, after_set_up: bool = False) -> None:
    """Point at the main checkout whatever is shared and leads into CHECKOUT, and say so.

    `pip install -e`, `npm link` and `pre-commit install` write such paths, which would break the
    main checkout when the workspace goes. Nothing here may stop a removal.
    """
    main, changed = checkout.repo.root, []
    with suppress(OSError, PccError):
        for path in _shared_files(checkout):
            if _rewrite(path, checkout.path, main):
                changed.append(path)
        for link in _shared_links(checkout):
            target = os.path.realpath(link)
            if files.is_within(target, checkout.path):
                node_links.relink(link, main + target.removeprefix(checkout.path))
                changed.append(link)
        changed += _rewrite_git_config(checkout)
    if changed:
        cure = " Make worktree.postCreate write only inside the workspace." if after_set_up else ""
        log.say(f"{log.listed(changed)} led into {checkout.path}, and now to {main}.{cure}")


def warn(checkout: Checkout) -> None:
    """Say what set-up left that still ties CHECKOUT to another, or that git would commit."""
    from pcc_common.environment import isolation

    for leak in list(isolation.lasting_leaks(checkout, os.environ))[:3]:
        log.say(str(leak))
    for folder in (
        *python_installs.environments_in(checkout.path),
        f"{checkout.path}/node_modules",
    ):
        if place := other_checkouts.locate(folder, checkout):
            log.say(
                f"{folder} is a link into {place.owner.path}, so installing here changes that "
                "checkout too. Let worktree.postCreate install, or copy, in place of linking."
            )
    untracked = git.fields(checkout.path, "ls-files", "-z", "--others", "--exclude-standard")
    if unfit := template_files.unfit_to_land(checkout, untracked):
        log.say(
            f"git does not ignore {log.listed(unfit)}, which set-up put here, so `git add -A` "
            "would commit it. Add it to .gitignore, with no slash at the end."
        )
    for overlay in _entries(f"{checkout.git_dir}/{overlays.FOLDER}"):
        if overlays.has_packages(overlay):
            log.say(
                "set-up installed into an environment of this workspace's own, and not the shared "
                f"one. An agent gets it; in a shell, source {overlay}/bin/activate."
            )


def _shared_files(checkout: Checkout) -> Iterator[str]:
    """Yield git's hooks, and the files by which shared Python environments find a project."""
    yield from (p for p in _entries(f"{checkout.repo.key}/hooks") if not p.endswith(".sample"))
    on_path = (folder for folder in os.get_exec_path() if python_installs.interpreter(folder))
    prefixes = [
        *map(os.path.dirname, on_path),
        *python_installs.environments_in(checkout.repo.root),
    ]
    for prefix in dict.fromkeys(map(os.path.realpath, prefixes)):
        owner = other_checkouts.locate(prefix, checkout)
        is_own = any(files.is_within(prefix, top) for top in (checkout.path, checkout.git_dir))
        if not is_own and (not owner or owner.owner.is_main):
            yield from _install_files(prefix)


def _shared_links(checkout: Checkout) -> Iterator[str]:
    """Yield the links among git's hooks, the main checkout's packages and npm's global ones."""
    yield from filter(os.path.islink, _entries(f"{checkout.repo.key}/hooks"))
    node = shutil.which("node")
    prefixes = [os.environ.get(name) for name in ("npm_config_prefix", "NPM_CONFIG_PREFIX")]
    prefixes.append(node and os.path.dirname(os.path.dirname(os.path.realpath(node))))
    prefixes += map(os.path.dirname, os.get_exec_path())
    folders = [f"{prefix}/lib/node_modules" for prefix in dict.fromkeys(filter(None, prefixes))]
    # The global ones first: the main checkout's may lead through them.
    for folder in (*folders, f"{checkout.repo.root}/node_modules"):
        if not files.is_within(os.path.realpath(folder), checkout.path):
            yield from (f"{folder}/{name}" for name in node_links.links(folder))


def _install_files(prefix: str) -> Iterator[str]:
    for site in python_installs.site_folders(prefix):
        yield from python_installs.start_up_files(site)


def _rewrite_git_config(checkout: Checkout) -> Iterator[str]:
    """Rewrite the hooks' folder, and the commands of filters and drivers. Yields their keys."""
    key = checkout.repo.key
    if os.fsencode(checkout.path) not in (files.read(f"{key}/config") or b""):
        return
    for row in git.fields(key, "config", "--local", "-z", "--list"):
        name, _, old = row.partition("\n")
        new = other_checkouts.replaced(os.fsencode(old), checkout.path, checkout.repo.root)
        is_command = name == "core.hookspath" or name.startswith(("filter.", "merge.", "diff."))
        if is_command and new != os.fsencode(old):
            git.run(key, "config", "--fixed-value", "--replace-all", name, os.fsdecode(new), old)
            yield f"git's {name}"


def _rewrite(path: str, old: str, new: str) -> bool:
    """Make the text file PATH name the folder NEW in place of OLD. Returns whether it changed."""
    with suppress(OSError, PccError):
        if not os.path.islink(path) and os.path.getsize(path) <= _TEXT_UP_TO:
            content = files.read(path) or b""
            if os.fsencode(old) not in content or b"\0" in content:
                return False
            if (changed := other_checkouts.replaced(content, old, new)) != content:
                files.replace(path, changed)
                return True
    return False


def _entries(folder: str) -> list[str]:
    return [f"{folder}/{name}" for name in os.listdir(folder)] if os.path.isdir(folder) else []
