"""The settings of pcc-session."""

from pcc_common.settings import Setting, switch, text, whole

ALWAYS = Setting("worktree.always", switch, False, "Give even the first session a workspace.")
ROOT = Setting[str | None](
    "worktree.root",
    text,
    None,
    "The folder for workspaces, from the main checkout; {repo} is its name.",
    needs_trust=True,
)
PRE_REMOVE = Setting[str | None](
    "worktree.preRemove",
    text,
    None,
    "A shell command that undoes a workspace's set-up before it is removed.",
    needs_trust=True,
)
WHEN_DONE = Setting[str | None](
    "worktree.whenDone",
    text,
    None,
    "A shell command for a workspace whose agent has exited with all its work committed.",
    needs_trust=True,
)
SPARES = Setting("worktree.spares", whole(0, 50), 0, "How many workspaces to keep ready.")
FIRST_PORT = Setting("ports.first", whole(1024, 60000), 20000, "Where leased ports begin.")
