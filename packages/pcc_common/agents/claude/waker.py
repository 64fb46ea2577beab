"""Claude Code takes a prompt on its inbox socket, which it names to its hooks."""

import json
from collections.abc import Mapping

from pcc_common.agents.waker import PATIENCE, Channel

_SOCKET, _BYPASS = "CLAUDE_CODE_MESSAGING_SOCKET", "bypassPermissions"


def channel(pid: int, conversation: str | None, environment: Mapping[str, str]) -> Channel | None:
    path = environment.get(_SOCKET)
    token = environment.get("CLAUDE_CODE_MESSAGING_TOKEN")
    if not (path and token) or _was_started_with(pid, path):
        return None
    return {"socket": path, "token": token}


def _was_started_with(pid: int, path: str) -> bool:
    """Return whether the socket PATH is inherited, and so leads to the agent that started PID."""
    import psutil

    try:
        return psutil.Process(pid).environ().get(_SOCKET) == path
    except psutil.Error:
        return True


def holds_prompts(pid: int, permission_mode: str | None) -> bool:
    if permission_mode:
        return permission_mode == _BYPASS
    import psutil

    # Its first hook does not give the mode.
    try:
        words = {word.rpartition("=")[2] for word in psutil.Process(pid).cmdline()}
    except psutil.Error:
        return False
    return not words.isdisjoint((_BYPASS, "--dangerously-skip-permissions"))


def prompt(channel: Channel, text: str) -> None:
    import socket

    lines = (
        {"type": "auth", "token": channel["token"]},
        {"type": "user", "message": {"role": "user", "content": text}},
    )
    with socket.socket(socket.AF_UNIX) as inbox:
        inbox.settimeout(PATIENCE)
        inbox.connect(channel["socket"])
        inbox.sendall("".join(f"{json.dumps(line)}\n" for line in lines).encode())
