"""Which branch is the default one, and where a target is to be found."""

from functools import cached_property

from pcc_common import git, repos
from pcc_common.config import Config
from pcc_common.errors import UsageError
from pcc_common.repos import Repo
from pcc_common.settings.session import DEFAULT_BRANCH
from pcc_common.workspaces import Workspace


def default(repo: Repo, config: Config) -> str:
    """The setting, then the remote's HEAD, then local evidence."""
    if chosen := config.get(DEFAULT_BRANCH):
        return chosen
    if remote_head := git.ask(repo.key, "symbolic-ref", "-q", "refs/remotes/origin/HEAD"):
        return remote_head.removeprefix("refs/remotes/origin/")
    local = git.text(repo.key, "for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads").split()
    in_worktrees = {found.branch for found in repos.checkouts(repo) if not found.is_main}
    others = [branch for branch in local if branch not in in_worktrees]
    guesses = (
        git.ask(repo.key, "config", "init.defaultBranch"),
        *("main", "master", "trunk"),
        repos.Checkout(repo, repo.root, repo.key).branch,
        others[0] if len(others) == 1 else None,
    )
    if found := next((guess for guess in guesses if guess in local), None):
        return found
    raise UsageError(
        "cannot tell which branch is the default. "
        "Pass --target, or run `parallel-cc config set defaultBranch NAME`."
    )


def of(workspace: Workspace) -> str:
    """The branch that the agent is on, which need not be the one that pcc made."""
    checkout = workspace.checkout
    current = checkout.branch if checkout else None
    return current if current and current != workspace.target else workspace.branch


def short(ref: str) -> str:
    """`main` or `origin/main`."""
    return ref.split("/", 2)[2]


def tips(repo: Repo, target: str) -> dict[str, str]:
    """The commit of the local TARGET and of its remote twin, by ref; the local one first."""
    return Refs(repo).tips(target)


class Refs:
    """Every branch, local and remote, as it was at one moment."""

    def __init__(self, repo: Repo) -> None:
        self.repo = repo
        listing = (
            "for-each-ref",
            "--format=%(refname) %(objectname)",
            "refs/heads",
            "refs/remotes",
        )
        rows = git.text(repo.key, *listing).split("\n")
        self.commits = dict(row.split(" ") for row in rows if row)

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

    def tips(self, branch: str) -> dict[str, str]:
        refs = (
            f"refs/heads/{branch}",
            f"refs/remotes/{self.remote_of(branch) or 'origin'}/{branch}",
        )
        return {ref: self.commits[ref] for ref in refs if ref in self.commits}
