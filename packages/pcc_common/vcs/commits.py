"""What commits say of themselves."""

from collections.abc import Iterable

from pcc_common.vcs import git
from pcc_common.vcs.repos import Repo


def subjects(repo: Repo, commits: Iterable[str]) -> dict[str, str]:
    """Return the subject of each of COMMITS that git still has, with one call for all."""
    if not (wanted := "".join(f"{commit}\n" for commit in commits)):
        return {}
    flags = ("--no-walk", "--ignore-missing", "--no-commit-header", "--encoding=UTF-8")
    done = git.run(
        repo.key,
        "rev-list",
        *flags,
        "--format=%H %s",
        "--stdin",
        stdin=wanted.encode(),
        check=False,
    )
    return dict(
        line.partition(" ")[::2] for line in done.stdout.decode(errors="replace").split("\n")
    )
