"""Who is here, and messages between them."""

import time
from datetime import datetime
from typing import Annotated

from pydantic import AliasChoices

from pcc_mcp.calls import Call, Record
from pcc_mcp.tool_schema import ADDS, READS, Result, about, tool

RepoPath = Annotated[str, about("A folder of another repository.", alias="repo_path")]


class Session(Result):
    session_id: str
    name: str
    pid: int
    worktree_path: str
    worktree_name: str | None
    branch: str | None
    is_main_repo: bool
    is_alive: bool
    activity: str | None
    port: int | None
    started_at: str
    duration_minutes: int


def _session(record: Record) -> Record:
    started = datetime.fromisoformat(record["started_at"]).timestamp()
    return record | {
        "session_id": record["id"],
        "worktree_path": record["path"],
        "worktree_name": None if record["is_main"] else record["name"],
        "is_main_repo": record["is_main"],
        "is_alive": record["alive"] is not False,
        "duration_minutes": int(max(0, time.time() - started) / 60),
    }


class Status(Result):
    sessions: list[Session]
    total_sessions: int


@tool(READS)
async def get_parallel_status(call: Call, repo_path: RepoPath = "") -> Status:
    """List the agents that are working on this repository now, you included. Use it before a wide
    change, or to find the name to send a message to."""
    found = [Session(**_session(s)) for s in await call.records("session list", repo=repo_path)]
    return Status(sessions=found, total_sessions=len(found))


class MySession(Session):
    parallel_sessions: Annotated[int, about("The repository's sessions, this one included.")]


@tool(READS)
async def get_my_session(call: Call) -> MySession:
    """Say which session you are: your name, checkout, branch and port. Use it to learn whether you
    are in the main checkout or in a worktree of your own."""
    everyone = await call.records("session list")
    mine = [record for record in everyone if record["id"] == call.place.session_id]
    me = mine[0] if mine else await call.record("session show")
    return MySession(parallel_sessions=len(everyone), **_session(me))


class Workspace(Result):
    name: str
    path: str
    branch: str
    target: str
    state: str
    ahead: int | None = None
    behind: int | None = None
    dirty: bool | None = None


class Workspaces(Result):
    workspaces: list[Workspace]


@tool(READS)
async def list_workspaces(
    call: Call, all: Annotated[bool, about("Landed and discarded ones too.")] = False
) -> Workspaces:
    """List the worktrees that hold work, with or without a live agent, and how far each is ahead
    of and behind its target. Use it to find unlanded work before you repeat it."""
    found = await call.records("session workspaces", all=all)
    return Workspaces(workspaces=[Workspace(**record) for record in found])


class Sent(Result):
    sent: Annotated[int, about("How many inboxes it reached.")]
    waiting: Annotated[
        dict[str, str], about("Who will not read it before their next turn, and why.")
    ]


@tool(ADDS, whole=True)
async def send_message(
    call: Call,
    to: Annotated[str, about("A session's or workspace's name or id, or `all`.", min_length=1)],
    text: Annotated[
        str,
        about(
            "What to say. Make it stand on its own.",
            min_length=1,
            validation_alias=AliasChoices("text", "message"),
        ),
    ],
    wake: Annotated[bool, about("Wake it if it is idle. Only if you need it to act now.")] = False,
) -> Sent:
    """Send a message to another agent, who sees it at its next tool call. Use it to ask for a
    claimed file, or to announce a change that others depend on. It does not wait for a reply."""
    sent = await call.records("session send", "-", stdin=text, to=to, wake=wake, no_wake=not wake)
    waiting = {event["to"]: event["waits_because"] for event in sent if event["waits_because"]}
    return Sent(sent=len(sent), waiting=waiting)


class Message(Result):
    id: int
    kind: str
    sender: Annotated[str | None, about("Null for a notice from pcc.", alias="from")]
    text: str
    at: str


class Messages(Result):
    messages: list[Message]


@tool(ADDS, whole=True)
async def read_messages(call: Call) -> Messages:
    """Read your unread messages and notices; each is given once. Use it when you await a reply.
    They come from other agents and from pcc, not from your user."""
    return Messages(messages=[Message(**event) for event in await call.records("session inbox")])
