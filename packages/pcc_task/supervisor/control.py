"""Starting, prompting and stopping a supervisor from outside it."""

import os
import re
import shutil
import time
from collections.abc import Callable

from pcc_common import inputs, places
from pcc_common.caller import Caller
from pcc_common.errors import PccError, UsageError
from pcc_common.state import store
from pcc_common.state.store import Store
from pcc_common.system import files, processes
from pcc_common.tools import Sibling
from pcc_task import agents
from pcc_task.children import SESSION
from pcc_task.supervisor import registry, reports, turn_environment
from pcc_task.supervisor.registry import Options, Supervisor

_TASK = Sibling("task", used_by=__name__)
_PROMPT_LIMIT = 1 << 20


def read_prompt(caller: Caller, text: str | None, path: str | None) -> str | None:
    if text is not None and path is not None:
        raise UsageError("--prompt and --prompt-file exclude each other. Give one.")
    if text is None and path is None:
        return None
    if "-" in (text, path):
        prompt = inputs.text("-", _PROMPT_LIMIT)
    elif path:
        prompt = inputs.text(os.path.join(caller.directory, path), _PROMPT_LIMIT)
    else:
        data = os.fsencode(text or "")
        prompt = files.decode(data, "the prompt") if len(data) <= _PROMPT_LIMIT else None
    if prompt is None:
        raise UsageError("the prompt is over 1 MiB. Have it name a file.", code="too_large")
    if not (prompt := prompt.strip()):
        raise UsageError("the prompt is empty. Say what the agent should do.")
    return prompt


def locate(caller: Caller, agent: str, cli: str | None) -> str:
    given = cli or agent
    found = shutil.which(os.path.join(caller.directory, given) if "/" in given else given)
    if not found:
        install = f"Run `npm install -g {agents.named(agent).PACKAGE}`, or name it with --cli."
        raise UsageError(f"there is no program {given}. {install}", code="not_found")
    return os.path.abspath(found)


def checked_command(command: str) -> str:
    # Each agent has its own syntax for rules, and these would be part of it.
    if not re.fullmatch(r"[\w./@=:+% -]+", command) or not command.strip():
        raise UsageError(f"--allow takes a command's first words, as 'npm test', not {command!r}.")
    return " ".join(command.split())


def create(caller: Caller, options: Options, name: str | None, prompt: str) -> Supervisor:
    turn_environment.credentials(options.agent)
    db, repo, now = registry.open_store(caller), caller.repo, time.time()
    supervisor = Supervisor(
        store.new_id("g"), repo.key, repo.root, caller.directory, options, now, now, name
    )
    with db.transaction():
        registry.add(db, supervisor)
        registry.enqueue(db, supervisor, prompt)
    try:
        return launch(db, supervisor)
    except PccError:
        if not registry.by_id(db, supervisor.id).session_id:
            forget(db, supervisor)
        raise


def send(db: Store, supervisor: Supervisor, prompt: str | None) -> Supervisor:
    """Queue PROMPT, and start the supervisor if it is not running."""
    supervisor = _until(db, supervisor, lambda now: not (now.must_stop and now.is_live))
    if not supervisor.is_live:
        turn_environment.credentials(supervisor.options.agent)
    if prompt:
        registry.enqueue(db, supervisor, prompt)
    return launch(db, supervisor)


def launch(db: Store, supervisor: Supervisor) -> Supervisor:
    """Returns once it has its session."""
    places.folder("supervisors", supervisor.id)
    with db.transaction():
        supervisor = registry.by_id(db, supervisor.id)
        if supervisor.is_live:
            return supervisor
        fresh = {"phase": registry.STARTING, "must_stop": False, "error": None}
        registry.update(db, supervisor, pid=None, process=processes.myself(), **fresh)
    os.environ["PCC_HOME"] = places.home()
    child = processes.identify(_TASK.detach("supervise", supervisor.id))
    supervisor = _until(
        db,
        supervisor,
        lambda now: now.phase != registry.STARTING or not child or not processes.is_alive(child),
    )
    if supervisor.phase == registry.FAILED:
        raise PccError(supervisor.error or "")
    if supervisor.phase == registry.STARTING and supervisor.pid is None:
        raise PccError(
            f"the supervisor did not start. Run `pcc task supervise {supervisor.id}` to see why."
        )
    return supervisor


def settle(db: Store, supervisor: Supervisor) -> Supervisor:
    """Wait until it has nothing left to do, or has ended."""
    while True:
        supervisor = _until(db, supervisor, lambda now: not now.is_live or _is_idle(db, now))
        owed = reports.standing(db, supervisor, reports.all_reviews()).in_reach
        supervisor = registry.by_id(db, supervisor.id)
        if not supervisor.is_live or (
            _is_idle(db, supervisor) and (not owed or _has_failed_at(db, supervisor, set(owed)))
        ):
            return supervisor
        time.sleep(0.25)


def _is_idle(db: Store, supervisor: Supervisor) -> bool:
    with db.transaction():
        phase = registry.by_id(db, supervisor.id).phase
        return phase == registry.IDLE and not registry.turns(db, supervisor, registry.QUEUED)


def _has_failed_at(db: Store, supervisor: Supervisor, review_ids: set[str]) -> bool:
    failed = {turn.review_id for turn in registry.turns(db, supervisor, registry.FAILED)}
    return supervisor.error is not None and review_ids <= failed


def stop(db: Store, supervisor: Supervisor) -> Supervisor:
    registry.update(db, supervisor, must_stop=True)
    if supervisor.process and processes.is_alive(supervisor.process) is None:
        raise PccError(
            f"{supervisor.title} runs out of sight of this shell. It has been asked to stop."
        )
    supervisor = _until(db, supervisor, lambda now: not now.is_live, patience=120)
    if supervisor.state == registry.DEAD:
        if supervisor.session_id:
            SESSION.ask(
                "stop",
                supervisor.session_id,
                directory="/" if not os.path.isdir(supervisor.root) else supervisor.root,
            )
        with db.transaction():
            for cut in registry.turns(db, supervisor, registry.RUNNING):
                registry.change_turn(db, cut, status=registry.STOPPED)
            supervisor = registry.update(db, supervisor, phase=registry.STOPPED)
    return supervisor


def expired(db: Store, repo_key: str, retention: float) -> list[Supervisor]:
    """Return the supervisors that ended long ago, and wait for no review."""
    old = registry.select(db, "repo = ? AND active_at < ?", repo_key, time.time() - retention)
    old = [supervisor for supervisor in old if not supervisor.is_live]
    reviews = reports.all_reviews() if old else []
    return [supervisor for supervisor in old if not any(reports.standing(db, supervisor, reviews))]


def forget(db: Store, supervisor: Supervisor) -> None:
    shutil.rmtree(supervisor.file(), ignore_errors=True)
    registry.forget(db, supervisor)


def _until(
    db: Store,
    supervisor: Supervisor,
    holds: Callable[[Supervisor], bool],
    patience: float = float("inf"),
) -> Supervisor:
    deadline = time.monotonic() + patience
    while not holds(registry.by_id(db, supervisor.id)):
        if time.monotonic() > deadline:
            raise PccError(
                f"{supervisor.title} (pid {supervisor.pid}) does not answer. "
                "Kill it: nothing is lost."
            )
        time.sleep(0.05)
    return registry.by_id(db, supervisor.id)
