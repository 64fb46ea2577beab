"""Which branch is the default one, and where a target is to be found."""

from functools import cached_property

from pcc_common.config import Config
from pcc_common.errors import UsageError
from pcc_common.settings.shared import DEFAULT_BRANCH
from pcc_common.state.workspaces import Workspace
from pcc_common.vcs import git, repos
from pcc_common.vcs.repos import Repo


def default(repo: Repo, config: Config) -> str:
    """Find the default branch: from the setting, else the remote's HEAD, else local evidence."""
    if chosen := config.get(DEFAULT_BRANCH):
        return chosen
    if remote_head := git.ask(repo.key, "symbolic-ref", "-q", "refs/remotes/origin/HEAD"):
        return remote_head.removeprefix("refs/remotes/origin/")
    local = git.text(repo.key, "for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads").split()
    guesses = (
        git.ask(repo.key, "config", "init.defaultBranch"),
        *("main", "master", "trunk"),
        repos.Checkout(repo, repo.root, repo.key).branch,
    )
    if found := next((guess for guess in guesses if guess in local), None):
        return found
    others = set(local) - {found.branch for found in repos.checkouts(repo) if not found.is_main}
    if len(others) == 1:
        return str(others.pop())
    raise UsageError(
        "cannot tell which branch is the default. "
        "Pass --target, or run `pcc config set defaultBranch NAME`."
    )


def of(workspace: Workspace) -> str:
    """The branch that the agent is on, which need not be the one that pcc made."""
    checkout = workspace.checkout
    current = checkout.branch if checkout else None
    return current if current and current != workspace.target else workspace.branch


def short(ref: str) -> str:
    """Shorten a ref to `main` or `origin/main`."""
    return ref.split("/", 2)[2]


def tips(repo: Repo, target: str) -> dict[str, str]:
    """Return the commits of TARGET and then of its remote-tracking branch, by ref."""
    # `for-each-ref` would read every branch. `show-ref` reads these, up to one that is missing.
    wanted = Remotes(repo).refs_of(target)
    found: dict[str, str] = {}
    while wanted:
        done = git.run(repo.key, "show-ref", "--verify", *wanted, check=False)
        if done.returncode and b"not a valid ref" not in done.stderr:
            raise git.GitError(f"git show-ref failed: {git.complaint(done.stderr)}")
        commits = [row.partition(b" ")[0].decode() for row in done.stdout.splitlines()]
        found.update(zip(wanted, commits, strict=False))
        wanted = wanted[len(commits) + 1 :]
    return found


class Remotes:
    def __init__(self, repo: Repo) -> None:
        self.repo = repo

    @cached_property
    def settings(self) -> dict[str, str]:
        """git's settings for remotes and branches."""
        said = git.ask(self.repo.key, "config", "-z", "--get-regexp", r"^(remote|branch)\.") or ""
        return dict(entry.partition("\n")[::2] for entry in said.split("\0") if entry)

    @cached_property
    def remotes(self) -> list[str]:
        urls = (key for key in self.settings if key.startswith("remote.") and key.endswith(".url"))
        return [key.removeprefix("remote.").removesuffix(".url") for key in urls]

    def remote_of(self, branch: str) -> str | None:
        """The remote that BRANCH follows, else origin, else the only one."""
        only = self.remotes[0] if len(self.remotes) == 1 else None
        choices = (self.settings.get(f"branch.{branch}.remote"), "origin", only)
        return next((remote for remote in choices if remote in self.remotes), None)

    def refs_of(self, branch: str) -> list[str]:
        remote = self.remote_of(branch) or "origin"
        return [f"refs/heads/{branch}", f"refs/remotes/{remote}/{branch}"]


class Refs(Remotes):
    """Every branch, local and remote, as it was at one moment."""

    def __init__(self, repo: Repo) -> None:
        super().__init__(repo)
        listing = ("for-each-ref", "--format=%(refname) %(objectname)")
        rows = git.text(repo.key, *listing, "refs/heads", "refs/remotes").split("\n")
        self.commits = dict(row.split(" ") for row in rows if row)

    def tips(self, branch: str) -> dict[str, str]:
        return {ref: self.commits[ref] for ref in self.refs_of(branch) if ref in self.commits}
