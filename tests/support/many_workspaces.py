"""Many parked workspaces at once, written straight into git and the store."""

import time

from pcc_common.caller import Caller
from pcc_common.state import store, workspaces
from pcc_common.state.workspaces import Workspace
from pcc_session.checkout import worktrees
from support import world


def add(repo, work):
    """Make a workspace with one commit for each {name: {path: text}}. Returns their paths."""
    caller, base = Caller(str(repo)), world.git(repo, "rev-parse", "HEAD")
    script = ""
    for name, files in work.items():
        script += f"commit refs/heads/{name}\ncommitter T <t@example.com> {time.time():.0f} +0000\n"
        script += f"data {len(name)}\n{name}\nfrom {base}\n"
        script += "".join(f"M 644 inline {p}\ndata {len(t)}\n{t}\n" for p, t in files.items())
    world.run("git", "fast-import", "--quiet", cwd=repo, stdin=script)
    paths = {name: repo.with_name(f"{repo.name}-worktrees") / name for name in work}
    for name, path in paths.items():
        world.git(repo, "worktree", "add", "-q", path, name)
        place = (caller.repo.key, name, str(path), name, "main", base)
        row = Workspace(store.new_id("w"), *place, workspaces.PARKED, True, time.time())
        caller.db.insert("workspaces", row._asdict())
        worktrees.mark(row.checkout.git_dir, row)
    caller.db.close()
    return paths
