"""The changes that would make this machine run something without anyone asking it to."""

import os
import posixpath

from pcc_common.vcs import git
from pcc_task.results.quarantine import ABSENT, Quarantine
from pcc_task.results.replay_commits import Result

_FOLDERS = frozenset(
    {
        *(".claude", ".claude-plugin", ".codex", ".gemini", ".cursor", ".agents", ".opencode"),
        *(".githooks", ".husky", ".lefthook"),
        *(".vscode", ".idea", ".zed", ".devcontainer", ".yarn", ".cargo"),
    }
)
_NAMES = frozenset(
    {
        *(".parallel-cc.json", ".pccignore", ".mcp.json", "opencode.json", ".aider.conf.yml"),
        *(".gitattributes", ".gitmodules", ".gitconfig", ".lfsconfig"),
        *(".pre-commit-config.yaml", "lefthook.yml", ".lefthook.yml", "lefthook.yaml"),
        *(".envrc", "mise.toml", ".mise.toml", ".devcontainer.json"),
        *(".npmrc", ".yarnrc", ".yarnrc.yml", ".pnpmfile.cjs"),
    }
)
_LINK = "120000"


def flagged(held: Quarantine, result: Result) -> list[str]:
    hooks = _hooks_folder(held.directory)
    changes = [*result.changes, *result.ignored]
    found = {change.path for change in changes if _runs(change.path, hooks)}
    for change in changes:
        if change.mode == _LINK and _leaves(
            change.path, held.text("cat-file", "blob", change.blob)
        ):
            found.add(change.path)
        # With a HEAD beside `objects` and `refs`, git obeys the `config` there.
        if change.mode != ABSENT and posixpath.basename(change.path) == "HEAD":
            found.add(change.path)
    return sorted(found | {*result.unseen, *(change.path for change in result.in_submodules)})


def _runs(path: str, hooks: str | None) -> bool:
    # macOS would open .Claude for .claude.
    parts = path.casefold().split("/")
    in_hooks = hooks is not None and f"{path}/".casefold().startswith(f"{hooks}/".casefold())
    return in_hooks or parts[-1] in _NAMES or not _FOLDERS.isdisjoint(parts)


def _leaves(path: str, target: str) -> bool:
    """Whether a link leads out of the checkout, or into its .git."""
    parts = posixpath.normpath(posixpath.join(posixpath.dirname(path), target)).split("/")
    return parts[0] in ("", "..") or ".git" in map(str.casefold, parts)


def _hooks_folder(directory: str) -> str | None:
    # Read from the files: our own calls override this setting.
    chosen = git.ask(directory, "config", "--type=path", "core.hooksPath")
    if chosen and os.path.isabs(chosen):
        common = git.text(directory, "rev-parse", "--path-format=absolute", "--git-common-dir")
        chosen = os.path.relpath(chosen, os.path.dirname(common))
    return os.path.normpath(chosen) if chosen else None
