"""Which branch is the default one, and where a target is to be found."""

from pcc_common import git, repos
from pcc_common.config import Config
from pcc_common.errors import UsageError
from pcc_common.repos import Repo
from pcc_common.settings.session import DEFAULT_BRANCH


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


def tips(repo: Repo, target: str) -> dict[str, str]:
    """The commit of the local TARGET and of its remote twin, by ref; the local one first."""
    local = f"refs/heads/{target}"
    listing = ("for-each-ref", "--format=%(refname) %(objectname) %(upstream)")
    rows = [
        row.split()
        for row in git.text(repo.key, *listing, local, f"refs/remotes/*/{target}").splitlines()
    ]
    commits = {row[0]: row[1] for row in rows}
    upstream = next((row[2] for row in rows if row[0] == local and len(row) > 2), None)
    twin = upstream if upstream in commits else f"refs/remotes/origin/{target}"
    return {ref: commits[ref] for ref in (local, twin) if ref in commits}
