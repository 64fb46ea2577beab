"""What must hold whatever happens. It is judged by git and the files, not by pcc's store."""

import itertools
import os
import re
from contextlib import suppress
from urllib.parse import quote

import psutil

from soak.stage import SERVER, TRACKED, git

COVERS = {path: {path} for path in TRACKED} | {
    "src/": {"src/a.txt", "src/b.txt", "src/c.md"},
    "docs/": {"docs/a.txt", "docs/d.md"},
    "src/*.txt": {"src/a.txt", "src/b.txt"},
    "**/a.txt": {"src/a.txt", "docs/a.txt"},
    "*/*.md": {"src/c.md", "docs/d.md"},
}
"""Each path that is ever claimed, with the files that it covers."""
TOKEN = re.compile(rb"<[a-z]+ \d+\.\d+>")


class Broken(Exception):
    pass


def hold(stage, thing, holder):
    """Note that pcc has given THING to HOLDER alone. Call `let_go` before it can lose it."""
    path = stage.holds / quote(thing, safe="")
    try:
        os.symlink(holder, path)
    except FileExistsError:
        if (other := os.readlink(path)) != holder:
            raise Broken(f"{other} and {holder} both have {thing}") from None


def is_held(stage, thing):
    return (stage.holds / quote(thing, safe="")).is_symlink()


def let_go(stage, thing):
    (stage.holds / quote(thing, safe="")).unlink()


def listed_claims_are_apart(claims):
    exclusive = [claim for claim in claims if claim["mode"] == "exclusive"]
    for one, other in itertools.combinations(exclusive, 2):
        if one["holder"] != other["holder"] and COVERS[one["path"]] & COVERS[other["path"]]:
            raise Broken(f"exclusive claims overlap: {one} and {other}")


def listed_sessions_are_apart(sessions):
    paths = [session["path"] for session in sessions if session["alive"]]
    if len(paths) != len(set(paths)):
        raise Broken(f"live sessions share a checkout: {sorted(paths)}")


def nothing_is_lost(stage):
    """A reflog does not count, nor a dangling object: git lets those go in time."""
    checkouts = stage.checkouts()
    folders = [*checkouts, *stage.trash.glob("*/*/files")]
    on_disk = {token for folder in folders for token in _tokens_under(folder)}
    in_git = _tokens_in_git(stage, checkouts)
    if lost := set(stage.notes("written")) - set(stage.notes("dropped")) - on_disk - in_git:
        raise Broken(f"written, and now unreachable: {sorted(lost)}")
    if leaked := [token for token in in_git if token.startswith("<ignored")]:
        raise Broken(f"ignored files went into git: {sorted(leaked)}")


def nothing_is_only_in_the_trash(stage):
    on_disk = {token for checkout in stage.checkouts() for token in _tokens_under(checkout)}
    if left := {token for token in stage.notes("written") if "ignored" in token} - on_disk:
        raise Broken(f"no restore brings back {sorted(left)}")


def contents(checkout):
    """What a removal and a restore must leave as it was."""
    listings = (("rev-parse", "HEAD"), ("ls-files", "--stage"))
    return sorted(_tokens_under(checkout)), *(git(checkout, *words).stdout for words in listings)


def servers_have_ended(stage, book):
    if left := running_servers(stage, book):
        raise Broken(f"servers that the tests started still run: {[p.pid for p in left]}")


def running_servers(stage, book):
    """Return the processes noted in BOOK that still run. Their pids may be others' by now."""
    found = []
    for pid in stage.notes(book):
        with suppress(psutil.Error):
            process = psutil.Process(int(pid))
            if process.cmdline() == SERVER and process.environ()["SOAK_TOP"] == str(stage.top):
                found.append(process)
    return found


def _tokens_under(folder):
    for parent, below, names in os.walk(folder):
        below[:] = set(below) - {".git"}
        for name in names:
            with open(os.path.join(parent, name), "rb") as file:
                yield from map(bytes.decode, TOKEN.findall(file.read()))


def _tokens_in_git(stage, checkouts):
    listing = ("rev-list", "--objects", "--no-object-names", "--filter=object:type=blob")
    blobs = git(stage.repo, *listing, "--branches", "--glob=refs/pcc/saved").stdout.split()
    for checkout in checkouts:
        blobs += git(checkout, *listing, "HEAD", "--not", "--branches").stdout.split()
        blobs += git(checkout, "ls-files", "--format=%(objectname)").stdout.split()
    contents = git(stage.repo, "cat-file", "--batch", stdin=b"\n".join(set(blobs))).stdout
    return set(map(bytes.decode, TOKEN.findall(contents)))
