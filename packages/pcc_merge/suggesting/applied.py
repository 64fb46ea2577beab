"""Writing a suggestion into its file, and taking it back. What is overwritten is saved first."""

import json
import os
from typing import Any

from pcc_common.errors import Refused
from pcc_common.system import files, locks
from pcc_common.vcs import git
from pcc_common.vcs.repos import Checkout
from pcc_common.work import snapshots
from pcc_merge.suggesting import unmerged
from pcc_merge.suggesting.unmerged import Entry

# In the checkout's git directory. It holds one stopped operation, so it does not grow.
NOTES = "pcc-suggestions.json"


def apply(checkout: Checkout, path: str, entries: list[Entry], content: bytes) -> str | None:
    """Write CONTENT. Returns the ref that holds what was there, or None if it was there already."""
    file = os.path.join(checkout.path, path)
    with locks.hold("suggest", checkout.git_dir):
        before = None if os.path.islink(file) else files.read(file)
        if before == content:
            return None
        if before is None or b"<" * unmerged.marker_size(checkout, path) not in before:
            raise Refused(
                f"{path} has no conflict markers left, so it is kept as it is. Stage it, or get "
                "the markers back with `git checkout --merge`, then apply again."
            )
        blob, ref = _save(checkout, path, before)
        written = _store(checkout, content)
        note = {"before": blob, "written": written, "entries": entries}
        _write_notes(checkout, {**notes(checkout), path: note})
        files.replace(file, content)
        return ref


def undo(checkout: Checkout, path: str) -> str | None:
    """Put the file and its conflict back. Returns the ref that holds later edits, if any."""
    file = os.path.join(checkout.path, path)
    with locks.hold("suggest", checkout.git_dir):
        remaining = notes(checkout)
        if not (note := remaining.pop(path, None)):
            raise Refused(f"no suggestion was applied to {path} in this merge; nothing to undo.")
        now, ref = files.read(file), None
        staged = git.ask(checkout.path, "rev-parse", "-q", "--verify", f":0:{path}")
        if staged:
            ref = snapshots.save(checkout, "suggest")
        elif now is not None and _store(checkout, now) not in (note["written"], note["before"]):
            ref = _save(checkout, path, now)[1]
        if path not in unmerged.files(checkout):
            # A mode of 0 takes the staged version out, to make way for the three.
            entries = [["0", "0" * len(note["before"]), "0"], *note["entries"]]
            listing = os.fsencode("".join(f"{' '.join(entry)}\t{path}\0" for entry in entries))
            git.run(checkout.path, "update-index", "-z", "--index-info", stdin=listing)
        files.replace(file, git.run(checkout.path, "cat-file", "blob", note["before"]).stdout)
        _write_notes(checkout, remaining)
        return ref


def notes(checkout: Checkout) -> dict[str, Any]:
    """What can be undone, by path."""
    kept = json.loads(files.read(os.path.join(checkout.git_dir, NOTES)) or "{}")
    return dict(kept["files"]) if kept.get("moment") == unmerged.moment(checkout) else {}


def _write_notes(checkout: Checkout, by_path: dict[str, Any]) -> None:
    text = json.dumps({"moment": unmerged.moment(checkout), "files": by_path})
    files.replace(os.path.join(checkout.git_dir, NOTES), text.encode())


def _store(checkout: Checkout, content: bytes) -> str:
    return git.text(checkout.path, "hash-object", "-w", "--no-filters", "--stdin", stdin=content)


def _save(checkout: Checkout, path: str, content: bytes) -> tuple[str, str]:
    """Keep CONTENT as the one file of a commit. Returns its id, and the commit's ref."""
    blob = _store(checkout, content)
    entry = f"100644 blob {blob}"
    for name in reversed(path.split("/")):
        tree = git.text(checkout.path, "mktree", "-z", stdin=os.fsencode(f"{entry}\t{name}\0"))
        entry = f"040000 tree {tree}"
    commit = snapshots.commit(checkout.path, tree, [], "pcc: a file that a suggestion replaced")
    return blob, snapshots.keep(checkout.path, "suggest", commit)
