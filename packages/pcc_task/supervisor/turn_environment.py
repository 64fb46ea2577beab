"""What an agent's turn starts with: its variables, and its private settings."""

import os

from pcc_common import places
from pcc_common.environment import compose
from pcc_common.errors import UsageError
from pcc_common.state import sessions
from pcc_common.state.sessions import Session
from pcc_common.system import files
from pcc_common.vcs import git
from pcc_task import agents
from pcc_task.masking import Secrets
from pcc_task.supervisor import natives
from pcc_task.supervisor.registry import Options, Supervisor

# These describe an agent that started us, and not the one that we start.
_OF_ANOTHER_AGENT = (
    "CLAUDECODE",
    "CLAUDE_PID",
    "CLAUDE_CODE_SESSION_ID",
    "CODEX_THREAD_ID",
    "PCC_TOOL_TIMEOUT_SEC",
    "PSBX_TOOL_TIMEOUT_SEC",
    sessions.ID_VARIABLE,
)
_BRIDGE_KEYS = ("PCC_BRIDGE_KEY", "PARALLELSANDBOX_API_KEY")


def credentials(agent: str) -> dict[str, str]:
    """Return the agent's credential from this process's environment. It is never stored."""
    known = agents.named(agent).CREDENTIALS
    for name, given_as in known.items():
        if value := os.environ.get(name, "").strip():
            return {given_as: value}
    if any(map(os.environ.get, natives.named(agent).OTHER_SIGN_INS)):
        return {}
    raise UsageError(
        f"{agent} needs {' or '.join(known)}: a supervisor does not use your own sign-in. "
        "Export it, then try again.",
        code="credential",
    )


def secrets(options: Options) -> Secrets:
    names = (*agents.named(options.agent).CREDENTIALS, *_BRIDGE_KEYS)
    return Secrets({os.environ[name]: name for name in names if name in os.environ})


def base_url(agent: str) -> str | None:
    return os.environ.get(agents.named(agent).BASE_URL or "") or None


def prepare(supervisor: Supervisor, session: Session) -> natives.Setup:
    """Write the agent's settings anew, and give its whole environment."""
    agent, native = agents.named(supervisor.options.agent), natives.named(supervisor.options.agent)
    options = supervisor.options._replace(
        base_url=base_url(supervisor.options.agent) or supervisor.options.base_url
    )
    inherited = {k: v for k, v in git.neutral_environment().items() if k not in _OF_ANOTHER_AGENT}
    environment = {
        **inherited,
        **agent.VARIABLES,
        **credentials(options.agent),
        **({agent.BASE_URL: options.base_url} if agent.BASE_URL and options.base_url else {}),
        sessions.ID_VARIABLE: session.id,
        sessions.AGENT_VARIABLE: supervisor.id,
        "PCC_PORT": str(session.port),
        "PCC_HOME": places.home(),
        "PCC_COMMANDS": places.commands(),
        "PATH": os.pathsep.join([*os.get_exec_path(), places.commands()]),
        "PWD": supervisor.directory,
    }
    if session.address != session.id:
        environment |= compose.variables(session.repo, session.path)
    setup = natives.Setup(options, places.folder("supervisors", supervisor.id, "home"), environment)
    for path, content in native.files(setup).items():
        files.replace(os.path.join(setup.home, path), content.encode(), mode=0o600)
    return setup._replace(environment=environment | dict(native.variables(setup)))
