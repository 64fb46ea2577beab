"""Which pieces there are, and changing them one at a time."""

from contextlib import suppress

from pcc_common import agents
from pcc_common.caller import Caller
from pcc_common.errors import PccError
from pcc_common.system import files, locks
from pcc_front.install import shipped_copy, undo_notes
from pcc_front.install.integrations import ABSENT, INSTALLED, Piece
from pcc_front.install.integrations.agent_hooks import AgentHooks
from pcc_front.install.integrations.alias import SHELLS, AgentAlias, Alias, users_shell
from pcc_front.install.integrations.git_hook import GitHook
from pcc_front.install.integrations.gitignore import Gitignore
from pcc_front.install.integrations.mcp_server import McpServer
from pcc_front.install.integrations.segment import Prompt, StatusLine, Tmux
from pcc_front.routing.forwarding import sibling


def everything(caller: Caller, shell: str | None = None) -> list[Piece]:
    """List the user's pieces and this repository's, with other shells' and agents' if there."""
    aliases = [Alias(name) for name in ([shell] if shell else SHELLS)]
    mine = shell or users_shell()
    pieces: list[Piece] = [AgentHooks(), McpServer()]
    pieces += [alias for alias in aliases if alias.shell == mine or alias.state() != ABSENT]
    prompts = (Prompt(alias.shell) for alias in aliases)
    pieces += filter(_is_there, [*prompts, Tmux(), StatusLine()])
    if caller.in_repository:
        top = caller.checkout.path
        pieces += [AgentHooks(top), McpServer(top), GitHook(caller.checkout), Gitignore(top)]
    for agent in agents.NAMES:
        if agent != agents.DEFAULT:
            pieces += filter(_is_there, of_agent(caller, agent, shell))
    return pieces


def of_agent(caller: Caller, agent: str, shell: str | None = None) -> list[Piece]:
    """Return the pieces that are for AGENT alone, in the order in which to remove them."""
    tops = [None, caller.checkout.path] if caller.in_repository else [None]
    pieces: list[Piece] = [kind(top, agent) for top in tops for kind in (McpServer, AgentHooks)]
    for name in [shell] if shell else SHELLS:
        alias: Piece = Alias(name) if agent == agents.DEFAULT else AgentAlias(name, agent)
        if name == (shell or users_shell()) or alias.state() != ABSENT:
            pieces.append(alias)
    return pieces


def _is_there(piece: Piece) -> bool:
    """Whether PIECE is installed. Settings that never had it are not parsed, so cannot fail."""
    with suppress(PccError, OSError):
        content = files.read(piece.path) or b""
        marks = (b"parallel-cc", b"pcc-hook", b"pcc-segment")
        return any(mark in content for mark in marks) and piece.state() != ABSENT
    return bool(undo_notes.of(piece.path))


def install(piece: Piece) -> bool:
    """Add or update PIECE, and return whether the user's file changed."""
    with locks.hold("install"):
        before = piece.state()
        if before != INSTALLED:
            piece.install()
        if not isinstance(piece, Gitignore) and not shipped_copy.is_intact():
            shipped_copy.refresh()
        return piece.state() != before


def uninstall(piece: Piece) -> bool:
    with locks.hold("install"):
        if piece.state() == ABSENT:
            return False
        piece.uninstall()
        return True


def drop_copy_if_unused(caller: Caller) -> None:
    # A piece that came with dotfiles or with a clone has no receipt.
    with locks.hold("install"), suppress(PccError):
        in_use = undo_notes.any_left() or any(p.state() != ABSENT for p in everything(caller))
        if not in_use and not _cron_is_installed():
            shipped_copy.remove()


def _cron_is_installed() -> bool:
    """Whether the poll is in the crontab, whose line finds the commands through the copy."""
    return any(found["installed"] for found in sibling("merge_watch").ask("cron", "show").records)
