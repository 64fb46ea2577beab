import json

import pytest

from pcc_common import errors
from pcc_common.caller import Caller
from pcc_merge_watch import polling, subscriptions
from support import world
from support.world import commit, git


class Scene:
    """A repository, and the steps that these tests take in it. Polls run in this process."""

    def __init__(self, repo):
        self.repo = repo

    def branch(self, name, files=None):
        """Commit to the branch, made if need be, and go back to main."""
        exists = git(self.repo, "branch", "--list", name)
        git(self.repo, "switch", "-q", *([] if exists else ["-c"]), name)
        tip = commit(self.repo, files or {f"{name}.txt": name}, f"Work on {name}")
        git(self.repo, "switch", "-q", "main")
        return tip

    def workspace(self, name, files=None):
        (made,) = world.records("pcc-session", "create", "--name", name, cwd=self.repo)
        if files:
            commit(made["path"], files)
        return made

    def land(self, branch, how="squash"):
        steps = {
            "squash": ("merge", "--squash", branch),
            "merge": ("merge", "--no-ff", "--no-edit", branch),
            "fast_forward": ("merge", "--ff-only", branch),
            "rebase": ("cherry-pick", f"main..{branch}"),
        }
        if how == "rebase":
            commit(self.repo, {}, "Meanwhile")
        git(self.repo, *steps[how])
        if how == "squash":
            git(self.repo, "commit", "-qm", "Squashed")
        return git(self.repo, "rev-parse", "HEAD")

    def subscribe(self, name, session=None, target=None):
        return subscriptions.add(Caller(str(self.repo), session), name, target)

    def poll(self, *fields):
        found = list(polling.poll_all(Caller(str(self.repo)), everywhere=False, offline=False))
        assert not [error for error in found if isinstance(error, errors.PccError)]
        world.checked_records("\n".join(map(json.dumps, found)))
        return [tuple(merge[field] for field in fields or ("branch", "how")) for merge in found]

    def inbox(self, session):
        return world.records("pcc-session", "inbox", "--session", session, cwd=self.repo)


@pytest.fixture
def scene(repo):
    return Scene(repo)
