"""Codex takes a prompt from `codex queue`, also while it runs without its daemon."""

from collections.abc import Mapping

from pcc_common.agents.waker import PATIENCE, Channel
from pcc_common.errors import PccError

_ITS_FILES = ("HOME", "CODEX_HOME", "CODEX_SQLITE_HOME")


def channel(pid: int, conversation: str | None, environment: Mapping[str, str]) -> Channel | None:
    places = {name: environment[name] for name in _ITS_FILES if name in environment}
    return {"pid": str(pid), "thread": conversation, **places} if conversation else None


def holds_prompts(pid: int, permission_mode: str | None) -> bool:
    return False


def prompt(channel: Channel, text: str) -> None:
    import psutil

    from pcc_common.system import children

    env = {name: channel[name] for name in _ITS_FILES if name in channel}
    try:
        # The sender's PATH may have no Codex, or one of another version.
        program = psutil.Process(int(channel["pid"])).exe()
        argv = [program, "queue", f"--thread={channel['thread']}", f"--message={text}"]
        done = children.run(argv, cwd="/", env=env, timeout=PATIENCE, place="session")
    except (psutil.Error, children.TimedOut) as error:
        raise PccError(f"`codex queue` failed: {error}.") from None
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise PccError(f"`codex queue` failed: {said}")
