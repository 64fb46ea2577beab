"""Finding packages in node_modules that are links into another checkout, as `npm link` makes."""

import os
from collections.abc import Iterator
from contextlib import suppress

from pcc_common.environment import other_checkouts
from pcc_common.environment.other_checkouts import Elsewhere
from pcc_common.vcs import git
from pcc_common.vcs.repos import Checkout


def own_folders(checkout: Checkout) -> list[str]:
    """Return the node_modules at the top of CHECKOUT and beside each of its package.json files."""
    top = checkout.path
    near = ["", *os.listdir(top)]
    if any(os.path.isdir(f"{top}/{name}/node_modules") for name in near):
        near += map(os.path.dirname, git.fields(top, "ls-files", "-z", "--", "*/package.json"))
    folders = (os.path.join(top, name, "node_modules") for name in dict.fromkeys(near))
    return list(filter(os.path.isdir, folders))


def inherited_folders(checkout: Checkout, node_path: str) -> list[str]:
    """Return where Node looks for a package that CHECKOUT lacks: above it, then in NODE_PATH."""
    parts = checkout.path.split("/")
    above = ["/".join([*parts[:n], "node_modules"]) for n in range(len(parts) - 1, 0, -1)]
    return list(filter(os.path.isdir, [*above, *filter(os.path.isabs, node_path.split(":"))]))


def from_elsewhere(folder: str, checkout: Checkout) -> dict[str, Elsewhere]:
    """Return the packages in FOLDER that are another checkout's code, by name."""
    found = ((n, other_checkouts.locate_code(f"{folder}/{n}", checkout)) for n in links(folder))
    return {name: place for name, place in found if place}


def links(folder: str) -> Iterator[str]:
    """Yield the names of the packages in FOLDER that are links, other than into pnpm's store."""
    with suppress(OSError):
        for entry in list(os.scandir(folder)):
            if entry.is_symlink():
                if ".pnpm/" not in os.readlink(entry.path):
                    yield entry.name
            elif entry.name.startswith("@"):
                yield from (f"{entry.name}/{name}" for name in links(entry.path))


def relink(path: str, target: str) -> None:
    os.unlink(path)
    os.symlink(os.path.relpath(target, os.path.realpath(os.path.dirname(path))), path)
