"""What a removal sets aside: $PCC_HOME/trash/<workspace id>/<time>/.

    note.json   where its commits, index and files are saved in git
    files/      every file that the commit does not give back byte for byte, ignored ones too
    git/        the worktree's own git directory, if it held more than a clean checkout's

Ignored files may be secrets, which is why they come here and never go into git.
"""

import json
import os
import time
from typing import Any, NamedTuple

from pcc_common import places
from pcc_common.system import files
from pcc_session.checkout import copying

UNFINISHED = "unfinished"
"""The reason for removing what was never fully made, or fully restored."""


class Note(NamedTuple):
    reason: str
    workspace: dict[str, Any] | None = None
    """Its row as it was, should the store be lost."""
    saved: str | None = None
    """The ref that `snapshots.save` made."""
    head: str | None = None
    head_branch: str | None = None
    branch_tip: str | None = None
    git_dir: str | None = None
    has_folder: bool = False
    keep_git_dir: bool = False
    keep_submodules: bool = False
    has_work: bool = False
    """It saves something in git that never landed."""
    left_commits: bool = False
    """It saves commits that were reset away, or left on a detached HEAD."""


class Bundle(NamedTuple):
    path: str
    note: Note

    @property
    def files(self) -> str:
        return os.path.join(self.path, "files")

    @property
    def git_dir(self) -> str:
        return os.path.join(self.path, "git")

    @property
    def made_at(self) -> float:
        return int(os.path.basename(self.path)) / 1e9

    @property
    def holds_work(self) -> bool:
        return self.note.has_work or self.note.left_commits or os.path.exists(self.files)

    @property
    def paths(self) -> list[str]:
        """What is in files/. A nested repository is one path."""
        listed: list[str] = json.loads(files.read(os.path.join(self.path, "paths.json")) or "[]")
        return [path for path in listed if os.path.lexists(os.path.join(self.files, path))]

    def take_in(self, top: str, paths: set[str]) -> None:
        """Move PATHS here from under TOP. If this is cut off it can be done again."""
        listed = sorted(paths.union(self.paths))
        files.replace(os.path.join(self.path, "paths.json"), json.dumps(listed).encode())
        for path in listed:
            move(os.path.join(top, path), os.path.join(self.files, path))


def create(workspace_id: str, note: Note) -> Bundle:
    # Their names order them, also when the clock has been set back.
    after = max((int(os.path.basename(b.path)) for b in bundles(workspace_id)), default=0)
    name = str(max(time.time_ns(), after + 1))
    bundle = Bundle(places.folder("trash", workspace_id, name), note)
    files.replace(os.path.join(bundle.path, "note.json"), json.dumps(note._asdict()).encode())
    return bundle


def bundles(workspace_id: str) -> list[Bundle]:
    """Return what each removal of a workspace set aside, oldest first."""
    top = places.home("trash", workspace_id)
    found = []
    for name in sorted(os.listdir(top)) if os.path.isdir(top) else ():
        if content := files.read(os.path.join(top, name, "note.json")):
            fields = {k: v for k, v in json.loads(content).items() if k in Note._fields}
            found.append(Bundle(os.path.join(top, name), Note(**fields)))
    return found


def to_restore(workspace_id: str) -> Bundle | None:
    """Return the latest bundle, passing over what a restore that was rolled back set aside."""
    found = bundles(workspace_id)
    return max(reversed(found), key=lambda b: b.note.reason != UNFINISHED, default=None)


def drop(bundle: Bundle) -> None:
    os.unlink(os.path.join(bundle.path, "note.json"))  # First: half a bundle must not pass for one.
    copying.delete(bundle.path)
    if not os.listdir(top := os.path.dirname(bundle.path)):
        os.rmdir(top)


def move(source: str, destination: str) -> None:
    """Move SOURCE so that it appears whole or not at all. Across file systems it is copied."""
    if os.path.lexists(destination) or not os.path.lexists(source):
        return
    os.makedirs(os.path.dirname(destination), exist_ok=True)
    try:
        os.rename(source, destination)
    except OSError:
        partial = os.path.join(os.path.dirname(destination), ".pcc-partial")
        copying.delete(partial)
        copying.copy(source, partial)
        if os.path.lexists(partial):
            os.rename(partial, destination)
