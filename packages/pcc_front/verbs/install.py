import sys
from collections.abc import Callable, Iterator

import click

from pcc_common import agents, errors, output
from pcc_common.caller import Caller
from pcc_common.cli import Answer, verb
from pcc_common.errors import PccError, UsageError
from pcc_common.output import Record
from pcc_common.system import log
from pcc_front.install import installation
from pcc_front.install.integrations import (
    ABSENT,
    GLOBAL,
    INSTALLED,
    LOCAL,
    OUTDATED,
    Piece,
    segment,
)
from pcc_front.install.integrations.agent_hooks import AgentHooks
from pcc_front.install.integrations.alias import SHELLS, AgentAlias, Alias, users_shell
from pcc_front.install.integrations.git_hook import GitHook
from pcc_front.install.integrations.gitignore import Gitignore
from pcc_front.install.integrations.mcp_server import McpServer
from pcc_front.style import paint

_OFFERS = {
    "hooks": "Add the hooks, so that every {title} hears of the others?",
    "mcp": "Add the MCP server, so that agents can claim files and send messages?",
    "alias": "Make `{agent}` start each session in a checkout of its own?",
    "git-hooks": "Check claims before each commit in this repository?",
}
_ALL = {"hooks", "mcp", "alias"}


@verb
@click.option("--hooks", is_flag=True, help="The agent's hooks.")
@click.option("--mcp", is_flag=True, help="The MCP server, for the agent.")
@click.option("--alias", is_flag=True, help="The agent's alias, `pcd` and completions.")
@click.option("--all", "all_", is_flag=True, help="Those three.")
@click.option("--agent", type=click.Choice(agents.NAMES), help=f"Whose, if not {agents.DEFAULT}'s.")
@click.option("--git-hooks", is_flag=True, help="A claim check before commits in this repository.")
@click.option("--gitignore", is_flag=True, help=".claude/ in this repository's .gitignore.")
@click.option("--prompt", is_flag=True, help="Who needs you, in front of your shell's prompt.")
@click.option("--tmux", is_flag=True, help="The same in tmux's status line.")
@click.option("--statusline", is_flag=True, help="The same in Claude Code's status line.")
@click.option("--global", "global_", is_flag=True, help="Hooks and MCP for every repository.")
@click.option("--local", is_flag=True, help="Hooks and MCP for this repository only.")
@click.option("--shell", type=click.Choice(SHELLS), help="The alias's shell, if not $SHELL.")
@click.option("--interactive", is_flag=True, help="Ask about each piece.")
@click.option("--status", is_flag=True, help="Say what is installed, and change nothing.")
@click.option("--uninstall", is_flag=True, help="Remove the pieces named, or all of them.")
def install(caller: Caller, shell: str | None, agent: str | None, **flags: bool) -> Answer:
    """Connect pcc to an agent, your shell and git.

    Everything else in your files is kept, and --uninstall gives them back as they were.

    Example: pcc install --all
    """
    given = [name.rstrip("_").replace("_", "-") for name, is_set in flags.items() if is_set]
    for rivals in ((GLOBAL, LOCAL), ("interactive", "status", "uninstall")):
        if len(both := [f"--{name}" for name in rivals if name in given]) > 1:
            raise UsageError(f"{' and '.join(both)} exclude each other. Give one.")
    names = {*_OFFERS, "gitignore", *segment.NAMES}.intersection(given)
    names |= _ALL if "all" in given else set()
    scope = next((name for name in (GLOBAL, LOCAL) if name in given), None)
    if scope == LOCAL or names - {*_ALL, *segment.NAMES}:
        _ = caller.checkout

    if "status" in given or "uninstall" in given:
        wanted = set() if "all" in given else names
        known = (
            installation.of_agent(caller, agent, shell)
            if agent
            else installation.everything(caller, shell)
        )
        pieces = [
            piece
            for piece in known
            if piece.name in wanted or not wanted
            if scope in (None, piece.scope) or (piece.name in wanted - {"hooks", "mcp"})
        ]
        records = _status(pieces, names) if "status" in given else _uninstall(caller, pieces)
        return Answer(records, view=_line, empty="Nothing was installed.")

    agent = agent or agents.DEFAULT
    can_ask = sys.stdin.isatty() and sys.stderr.isatty()
    interview = "interactive" in given or not names
    if interview and not can_ask:
        raise UsageError("there is no terminal to ask on. Name what to install, such as --all.")
    if interview:
        names |= {
            name for name in _OFFERS if name not in names and _accepts(caller, name, shell, agent)
        }
    asks_where = interview or ("hooks" in given and "all" not in given)
    if can_ask and asks_where and not scope and names & {"hooks", "mcp"} and caller.in_repository:
        scope = _ask_where(caller, names)
    return Answer(
        _install(caller, names, scope, shell, agent), view=_line, empty="Nothing changed."
    )


def _accepts(caller: Caller, name: str, shell: str | None, agent: str) -> bool:
    possible = {"git-hooks": caller.in_repository, "alias": bool(shell or users_shell())}
    offer = _OFFERS[name].format(agent=agent, title=agents.in_terminal(agent).TITLE)
    return possible.get(name, True) and click.confirm(offer, name in _ALL, err=True)


def _ask_where(caller: Caller, names: set[str]) -> str:
    """Ask for the scope and return it. NAMES change as the answers require."""
    question = "For every repository (global), or for this one (local)?"
    choices = click.Choice([GLOBAL, LOCAL, "skip"])
    scope: str = click.prompt(question, GLOBAL, type=choices, prompt_suffix=" ", err=True)
    if scope == "skip":
        names -= {"hooks", "mcp"}
    offer = scope == LOCAL and Gitignore(caller.checkout.path).is_needed()
    if offer and "gitignore" not in names and click.confirm("Ignore .claude/ in git?", err=True):
        names.add("gitignore")
    return scope


def _install(
    caller: Caller, names: set[str], scope: str | None, shell: str | None, agent: str
) -> Iterator[Record | PccError]:
    top = caller.checkout.path if scope == LOCAL else None
    makers: dict[str, Callable[[], Piece]] = {
        "hooks": lambda: AgentHooks(top, agent),
        "mcp": lambda: McpServer(top, agent),
        "git-hooks": lambda: GitHook(caller.checkout),
        "gitignore": lambda: Gitignore(caller.checkout.path),
        "alias": lambda: Alias(shell or users_shell()),
        "prompt": lambda: segment.Prompt(shell or users_shell()),
        "tmux": segment.Tmux,
        "statusline": segment.StatusLine,
        "its alias": lambda: AgentAlias(shell or users_shell(), agent),
    }
    is_further = agent != agents.DEFAULT and "alias" in names and bool(shell or users_shell())
    names = names | {"its alias"} if is_further else names
    for name in filter(names.__contains__, makers):
        try:
            piece = makers[name]()
            changed = installation.install(piece)
        except (PccError, OSError) as error:
            yield errors.explain(error)
            continue
        yield _record(piece, changed)
        if changed and name in ("its alias" if is_further else "alias", "prompt"):
            log.say(f"open a new shell, or run: source {output.short_path(piece.path)}")
        elif changed and name == "tmux":
            log.say(f"if tmux is running, run: tmux source {output.short_path(piece.path)}")


def _uninstall(caller: Caller, pieces: list[Piece]) -> Iterator[Record | PccError]:
    removed = False
    for piece in pieces:
        try:
            if installation.uninstall(piece):
                removed = True
                yield _record(piece, changed=True)
                if isinstance(piece, Alias | AgentAlias):
                    log.say("shells that are open keep the alias. Start new ones.")
        except (PccError, OSError) as error:
            yield errors.explain(error)
    if removed:
        installation.drop_copy_if_unused(caller)


def _status(pieces: list[Piece], named: set[str]) -> Iterator[Record | PccError | int]:
    missing = set(named)
    for piece in pieces:
        try:
            record = _record(piece, changed=False)
        except (PccError, OSError) as error:
            yield errors.explain(error)
            continue
        yield record
        if record["state"] == INSTALLED:
            missing.discard(piece.name)
        elif record["state"] == OUTDATED:
            log.say(f"{piece.path} is out of date. Run `pcc doctor --fix`.")
            yield errors.NO
    yield errors.NO if missing else errors.YES


def _record(piece: Piece, changed: bool) -> Record:
    where = {"piece": piece.name, "scope": piece.scope, "path": piece.path}
    return {"type": "installation", **where, "state": piece.state(), "changed": changed}


def _line(record: Record) -> str:
    state = "removed" if record["changed"] and record["state"] == ABSENT else record["state"]
    colour = {INSTALLED: "green", OUTDATED: "yellow", ABSENT: "dim"}.get(state)
    path = output.cell("path", record["path"])
    return f"{paint(state.ljust(9), colour)}  {record['piece']:10}  {record['scope']:6}  {path}"
