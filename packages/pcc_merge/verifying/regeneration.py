"""The files that `land.regenerate` names: made again by a command, and never merged."""

from collections.abc import Callable, Iterable
from functools import cache

from pcc_common.config import Config
from pcc_common.errors import Refused
from pcc_common.system import log
from pcc_common.vcs import git, ignore_rules
from pcc_common.vcs.repos import Checkout
from pcc_common.work import snapshots
from pcc_merge.settings import REGENERATE
from pcc_merge.verifying import slots


def command_for(config: Config, path: str) -> str | None:
    """Return the command of the first glob that matches PATH."""
    rules = config.get(REGENERATE).items()
    return next((command for glob, command in rules if _matcher(glob)(path)), None)


def check(config: Config) -> None:
    """Refuse a glob that is not understood."""
    for glob in config.get(REGENERATE):
        _matcher(glob)


def needed(config: Config, repo_key: str, tip: str, onto: str) -> dict[str, list[str]]:
    """Return each command whose files both sides changed, with those files, in the setting's order.

    git's clean merge of two lock files need not be what the merged manifest asks for either.
    """
    commands = config.get(REGENERATE).values()
    fork = git.ask(repo_key, "merge-base", tip, onto) if commands else None
    if fork in (None, tip, onto):
        return {}
    assert fork is not None
    ours, theirs = (_by_command(config, git.changed(repo_key, fork, end)) for end in (tip, onto))
    both = ours.keys() & theirs.keys()
    return {c: sorted({*ours[c], *theirs[c]}) for c in commands if c in both}


def require_nothing_dropped(repo_key: str, tip: str, onto: str, paths: list[str]) -> None:
    """Refuse work that is only a change to PATHS, such as an upgrade, which would be lost."""
    own = git.fields(repo_key, "diff", "-z", "--name-only", "--no-renames", f"{onto}...{tip}", "--")
    if set(own) <= set(paths) and (lost := git.changed(repo_key, onto, tip).keys() & own):
        raise Refused(
            f"it changes only {log.listed(sorted(lost))}, which its target has changed too and "
            "which is regenerated, never merged. Make that change again on top of the target.",
            code="regenerate_failed",
        )


def amend(config: Config, checkout: Checkout, commands: Iterable[str]) -> None:
    """Add the changes to the files of COMMANDS to the checkout's last commit."""
    wanted = set(commands)
    status = git.fields(checkout.path, *snapshots.STATUS)
    # Not `snapshots.changes`: set-up may have written a lock file, and it would leave that out.
    changed = {
        row[2:] if row[0] == "?" else row.split(" ", 8)[8] for row in status if row[0] in "?1"
    }
    paths = sorted(path for path in changed if command_for(config, path) in wanted)
    if not paths:
        return
    git.run(checkout.path, "read-tree", "HEAD")
    listing = "".join(f"{path}\0" for path in paths).encode(errors="surrogateescape")
    git.run(checkout.path, "update-index", "--add", "--remove", "-z", "--stdin", stdin=listing)
    arguments = ("commit", "-q", "--allow-empty", "--cleanup=verbatim", "--amend", "--no-edit")
    try:
        git.run(checkout.path, *slots.NO_HOOKS, *arguments, env=_identity(checkout))
    except git.GitError as error:
        raise Refused(f"its regenerated files could not be committed: {error}") from None


def _identity(checkout: Checkout) -> dict[str, str]:
    """Return the last committer's identity if git has none, as under cron."""
    if git.ask(checkout.path, "var", "GIT_COMMITTER_IDENT"):
        return {}
    shown = git.text(checkout.path, "log", "-1", "--no-show-signature", "--format=%cn%n%ce")
    parts = dict(zip(("NAME", "EMAIL"), shown.split("\n"), strict=True))
    return {f"GIT_COMMITTER_{part}": parts[part] for part in parts}


def _by_command(config: Config, paths: Iterable[str]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for path in paths:
        if command := command_for(config, path):
            found.setdefault(command, []).append(path)
    return found


@cache
def _matcher(glob: str) -> Callable[[str], bool]:
    return ignore_rules.parse([glob], REGENERATE.key, code="config").match_file
