"""The settings that more than one tool reads."""

import re

from pcc_common.settings import Setting, choice, duration, interval, prices, switch, text, texts

DEFAULT_BRANCH = Setting[str | None](
    "defaultBranch", text, None, "The repository's default branch, where git does not tell."
)
TARGET = Setting[str | None](
    "worktree.target", text, None, "The branch on which new workspaces will land."
)
RETENTION = Setting(
    "cleanup.retention",
    duration,
    30 * 86400.0,
    "How long history and saved work are kept.",
    needs_trust=True,
)
NOTIFY = Setting[str | None](
    "notify.command",
    text,
    None,
    "A shell command to run when a session needs its person.",
    needs_trust=True,
)
VIA_DIRECT, VIA_PR = "direct", "pr"
VIA = Setting(
    "land.via",
    choice(VIA_DIRECT, VIA_PR),
    VIA_DIRECT,
    "Whether a landing moves the target itself, or goes by pull request.",
)
RADAR_AUTO = Setting("radar.auto", switch, True, "Run the conflict radar after agents edit.")
INTERVAL = Setting("mergeWatch.interval", interval, 60.0, "How often to poll for merges.")


def _inside_paths(value: object) -> list[str]:
    paths = texts(value)
    for path in paths:
        if path.startswith(("/", "~")) or {"..", ".git"} & set(path.split("/")):
            raise ValueError("must name paths inside the repository, relative to its top")
    return paths


COPY_FILES = Setting[list[str]](
    "worktree.copyFiles", _inside_paths, [], "Files, folders and globs to copy into a workspace."
)
POST_CREATE = Setting[str | None](
    "worktree.postCreate", text, None, "A shell command that sets a workspace up.", needs_trust=True
)


def address(value: object) -> str:
    if not isinstance(value, str) or not re.fullmatch(r"https?://[^\s/?#@]+[^\s?#]*", value):
        raise ValueError("must be an address such as http://127.0.0.1:4747")
    return value.rstrip("/")


BOARD_URL = Setting(
    "board.url",
    address,
    "http://127.0.0.1:4747",
    "The board's address in links to reviews.",
    needs_trust=True,
)
PROVIDERS = ("native", "docker", "e2b", "daytona", "cloudflare", "ssh", "nomad")
BOX_RATES = Setting[dict[str, float]](
    "budget.boxRates", prices(), {}, "Dollars an hour for a box, by provider.", needs_trust=True
)
BOX_SETUP = Setting[str | None](
    "task.setup", text, None, "A shell command that sets the project up in a box.", needs_trust=True
)
TEST = Setting[str | None](
    "land.test", text, None, "A shell command that must pass before work lands.", needs_trust=True
)
