"""Large states, written straight into git and the store: the commands would take minutes."""

import os
import subprocess
import time
from pathlib import Path
from unittest import mock

from bench import pairs
from pcc_claim import claims
from pcc_claim.paths import Paths
from pcc_common.state import store, workspaces
from pcc_common.state.sessions import IDLE, Session
from pcc_common.state.workspaces import Workspace
from pcc_common.system import processes
from pcc_common.vcs import repos
from pcc_session.checkout import worktrees
from support import world

DAY = 86400


class Site:
    """A repository with a store of its own, at SCALE times the usual size."""

    def __init__(self, folder, scale):
        self.folder, self.scale = folder, scale
        self.repo = world.make_repo(folder / "repo", pairs.source_tree(20))
        self.key = str(self.repo / ".git")
        self.env = {**os.environ, "PCC_HOME": str(folder / "pcc")}
        with mock.patch.dict(os.environ, self.env):
            self.db = store.connect()

    def cost(self, *argv, cwd=None, **options):
        return pairs.cost(argv, cwd=cwd or self.repo, env=self.env, **options)

    def session(self, name, path, address=None, *, ended_at=None):
        """This process stands for its agent."""
        own, now = store.new_id("s"), time.time()
        place = (str(path), name, path == self.repo, str(self.repo))
        agent = (os.getpid(), processes.myself(), "start", None, None)
        times = (IDLE, now, (ended_at or now) - 600, ended_at)
        session = Session(own, self.key, name, address or own, *place, *agent, *times)
        self.db.insert("sessions", session._asdict())
        if not ended_at:
            (self.folder / "pcc/run" / own).mkdir(parents=True)
        return session


def add_workspaces(site, count):
    """Each has a commit and a dirty file, but a tenth are empty. Another tenth have a session.

    Three pairs conflict, whatever the count.
    """
    base, now = world.git(site.repo, "rev-parse", "HEAD"), time.time()
    commits = "".join(
        f"commit refs/heads/w{n}\ncommitter T <t@example.com> {now:.0f} +0000\ndata 0\n"
        f"from {base}\nM 644 inline w{n}.py\ndata 5\npass\n\n"
        for n in range(count)
        if n % 10 != 9
    )
    world.run("git", "fast-import", stdin=commits, cwd=site.repo)
    for n in range(count):
        name, is_empty, is_live = f"w{n}", n % 10 == 9, n % 10 == 0
        path = site.folder / "repo-worktrees" / name
        world.git(site.repo, "worktree", "add", path, *["-b"] * is_empty, name)
        state = workspaces.ACTIVE if is_live else workspaces.PARKED
        row = (site.key, name, str(path), name, "main", base, state, False, now)
        workspace = Workspace(store.new_id("w"), *row)
        site.db.insert("workspaces", workspace._asdict())
        worktrees.mark(workspace.checkout.git_dir, workspace)
        if not is_empty:
            reflog = Path(site.key, "logs/refs/heads", name)
            reflog.write_text(reflog.read_text().replace("fast-import", "commit: Work"))
            world.write(path, {f"src/part0/file{n // 2}.py" if n < 6 else f"{name}.py": name})
        if is_live:
            site.session(name, path, workspace.id)


def add_claims(site, files, globs, holders):
    paths = Paths(repos.require(str(site.repo)).repo)
    patterns = [paths.file(f"src/part{n // 100}/file{n}.py") for n in range(files)]
    # Half have no folder to be indexed by, so every path must be tried against them.
    spellings = (f"**/gen{n}/**" if n % 2 else f"src/**/*.x{n}" for n in range(globs))
    patterns += [paths.spelled(text, str(site.repo)) for text in spellings]
    terms = (claims.ADVISORY, None, False, time.time(), None)
    with site.db.require(claims.SCHEMA).transaction():
        for n, pattern in enumerate(patterns):
            holder = holders[n % len(holders)]
            claims.put(
                site.db, claims.Claim(pattern, site.key, holder.address, holder.path, *terms)
            )


def add_events(site, count, address):
    """Evenly over the last 20 days. One in four is a message to ADDRESS that has been read."""
    site.db.execute(
        """WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers LIMIT :count)
        INSERT INTO events (repo, kind, text, at, sender, address, data, acknowledged_at)
        SELECT :repo,
            CASE n % 4 WHEN 0 THEN 'message' WHEN 1 THEN 'claimed' ELSE 'session_started' END,
            'Something happened: ' || n, :now - :span + :span * n / :count, 'gone' || n % 100,
            iif(n % 4, NULL, :address), '{}', iif(n % 4, NULL, :now)
        FROM numbers""",
        {
            "count": count,
            "repo": site.key,
            "address": address,
            "now": time.time(),
            "span": 20 * DAY,
        },
    )
    site.db.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def add_files(site, count):
    """Commits them, a hundred to a folder, and returns their names."""
    names = [f"lib/area{n // 5000}/part{n // 100}/file{n}.py" for n in range(count)]
    blobs = "".join(f"blob\nmark :{n + 1}\ndata 5\n# {n:02}\n" for n in range(97))
    header = "commit refs/heads/main\ncommitter T <t@example.com> 1 +0000\ndata 0\nfrom HEAD^0\n"
    entries = "".join(f"M 644 :{n % 97 + 1} {name}\n" for n, name in enumerate(names))
    world.run("git", "fast-import", stdin=blobs + header + entries, cwd=site.repo)
    subprocess.run(
        ["git", "-c", "checkout.workers=0", "reset", "-q", "--hard"], cwd=site.repo, check=True
    )
    return names


def disturb(top, names):
    """Edit a third of NAMES, delete a third, and put a new file beside each of the rest."""
    for n, name in enumerate(names):
        path = Path(top, name)
        if n % 3:
            path.with_suffix(".py" if n % 3 == 1 else ".new").write_text(f"{n}\n")
        else:
            path.unlink()
