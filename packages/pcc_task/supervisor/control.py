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
    it = Supervisor(
        store.new_id("g"), repo.key, repo.root, caller.directory, options, now, now, name
    )
    with db.transaction():
        registry.add(db, it)
        registry.enqueue(db, it, prompt)
    try:
        return launch(db, it)
    except PccError:
        if not registry.by_id(db, it.id).session_id:
            forget(db, it)
        raise


def send(db: Store, it: Supervisor, prompt: str | None) -> Supervisor:
    """Queue PROMPT, and start the supervisor if it is not running."""
    it = _until(db, it, lambda now: not (now.must_stop and now.is_live))
    if not it.is_live:
        turn_environment.credentials(it.options.agent)
    if prompt:
        registry.enqueue(db, it, prompt)
    return launch(db, it)


def launch(db: Store, it: Supervisor) -> Supervisor:
    """Returns once it has its session."""
    places.folder("supervisors", it.id)
    with db.transaction():
        it = registry.by_id(db, it.id)
        if it.is_live:
            return it
        fresh = {"phase": registry.STARTING, "must_stop": False, "error": None}
        registry.update(db, it, pid=None, process=processes.myself(), **fresh)
    os.environ["PCC_HOME"] = places.home()
    child = processes.identify(_TASK.detach("supervise", it.id))
    it = _until(
        db,
        it,
        lambda now: now.phase != registry.STARTING or not child or not processes.is_alive(child),
    )
    if it.phase == registry.FAILED:
        raise PccError(it.error or "")
    if it.phase == registry.STARTING and it.pid is None:
        raise PccError(
            f"the supervisor did not start. Run `pcc-task supervise {it.id}` to see why."
        )
    return it


def settle(db: Store, it: Supervisor) -> Supervisor:
    """Wait until it has nothing left to do, or has ended."""
    while True:
        it = _until(db, it, lambda now: not now.is_live or _is_idle(db, now))
        owed = reports.standing(db, it, reports.all_reviews()).in_reach
        it = registry.by_id(db, it.id)
        if not it.is_live or (_is_idle(db, it) and (not owed or _has_failed_at(db, it, set(owed)))):
            return it
        time.sleep(0.25)


def _is_idle(db: Store, it: Supervisor) -> bool:
    with db.transaction():
        phase = registry.by_id(db, it.id).phase
        return phase == registry.IDLE and not registry.turns(db, it, registry.QUEUED)


def _has_failed_at(db: Store, it: Supervisor, review_ids: set[str]) -> bool:
    failed = {turn.review_id for turn in registry.turns(db, it, registry.FAILED)}
    return it.error is not None and review_ids <= failed


def stop(db: Store, it: Supervisor) -> Supervisor:
    registry.update(db, it, must_stop=True)
    if it.process and processes.is_alive(it.process) is None:
        raise PccError(f"{it.title} runs out of sight of this shell. It has been asked to stop.")
    it = _until(db, it, lambda now: not now.is_live, patience=120)
    if it.state == registry.DEAD:
        if it.session_id:
            SESSION.ask(
                "stop", it.session_id, directory="/" if not os.path.isdir(it.root) else it.root
            )
        with db.transaction():
            for cut in registry.turns(db, it, registry.RUNNING):
                registry.change_turn(db, cut, status=registry.STOPPED)
            it = registry.update(db, it, phase=registry.STOPPED)
    return it


def expired(db: Store, repo_key: str, retention: float) -> list[Supervisor]:
    """Those that ended long ago, and wait for no review."""
    old = registry.select(db, "repo = ? AND active_at < ?", repo_key, time.time() - retention)
    old = [it for it in old if not it.is_live]
    reviews = reports.all_reviews() if old else []
    return [it for it in old if not any(reports.standing(db, it, reviews))]


def forget(db: Store, it: Supervisor) -> None:
    shutil.rmtree(it.file(), ignore_errors=True)
    registry.forget(db, it)


def _until(
    db: Store, it: Supervisor, holds: Callable[[Supervisor], bool], patience: float = float("inf")
) -> Supervisor:
    deadline = time.monotonic() + patience
    while not holds(registry.by_id(db, it.id)):
        if time.monotonic() > deadline:
            raise PccError(f"{it.title} (pid {it.pid}) does not answer. Kill it: nothing is lost.")
        time.sleep(0.05)
    return registry.by_id(db, it.id)
