"""The supervisor's process. All that it knows is in the store, so it may be killed at any time."""

import os
import signal
import time
from collections import Counter
from contextlib import closing

from pcc_common import errors, waking
from pcc_common.errors import PccError
from pcc_common.state import event_kinds, events, sessions
from pcc_common.state.sessions import Session
from pcc_common.state.store import Store
from pcc_common.system import locks, log, processes
from pcc_task.supervisor import registry, reports, session_link, turn, turn_environment
from pcc_task.supervisor.registry import Supervisor, Turn
from pcc_task.supervisor.remote_watchers import RemoteWatchers

_POLL = 0.25
_LOOK_ANYWAY = 30
"""A review that was asked for outside any repository posts no event."""
_PAUSES = (2, 30)
"""Before the second and the third try at a report."""
_AGAIN = (
    "[pcc] Your last turn was cut off, so here is its prompt again. Some of it may be done already."
)
_AS_TEXT = "[pcc] The person says:"
"""An agent takes a leading slash for a command of its own, and /clear ends the conversation."""


def serve(db: Store, supervisor_id: str) -> None:
    with db.transaction():
        supervisor = registry.by_id(db, supervisor_id)
        # `launch` names its own process until this one is there to take over.
        if (
            supervisor.process != processes.myself()
            and supervisor.is_live
            and supervisor.pid is not None
        ):
            return
        supervisor = registry.update(db, supervisor, pid=os.getpid(), process=processes.myself())
    lock = locks.acquire(supervisor.file("lock"))
    session = None
    try:
        session = session_link.take(db, supervisor)
        Loop(db, supervisor.id, session, lock).run()
        ending = {"phase": registry.STOPPED}
    except Exception as error:
        known = errors.explain(error)
        if known.code == "internal":
            log.fault("supervisor", error)
        ending = {"phase": registry.FAILED, "error": str(known)}
        turn.write_log(supervisor, [str(known)])
        if session:
            session_link.call_person(session, str(known))
    if session:
        session_link.leave(supervisor, session)
    registry.update(db, supervisor, process=None, **ending)


class Loop:
    def __init__(self, db: Store, supervisor_id: str, session: Session, lock: int) -> None:
        self.db, self.id, self.session, self.lock = db, supervisor_id, session, lock
        self.setup = turn_environment.prepare(self.supervisor, session)
        self.tries: Counter[str] = Counter()
        self.not_before: dict[str, float] = {}
        self.backlog = reports.ReviewBacklog([], {}, {})
        self.watchers = RemoteWatchers(db, self.supervisor, self._must_stop)
        self.looked_at, self.last_event = 0.0, 0
        self.was_signalled = False
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            signal.signal(number, self._on_signal)

    @property
    def supervisor(self) -> Supervisor:
        return registry.by_id(self.db, self.id)

    def run(self) -> None:
        self._recover()
        with closing(self.watchers):
            self._look()
            while not self._must_stop():
                self.db.check_in_place()
                if self.watchers.have_news() or self._has_news():
                    self._look()
                if next_turn := self._next():
                    self._take(next_turn)
                elif self.watchers.troubles:
                    session_link.call_person(self.session, self.watchers.troubles.pop())
                else:
                    time.sleep(_POLL)

    def _on_signal(self, *_: object) -> None:
        self.was_signalled = True

    def _must_stop(self) -> bool:
        session = sessions.by_id(self.db, self.session.id)
        return bool(
            self.was_signalled or self.supervisor.must_stop or not session or session.ended_at
        )

    def _recover(self) -> None:
        """Queue again a prompt that was cut off. A report stays owed until it has a receipt."""
        with self.db.transaction():
            for cut in registry.turns(self.db, self.supervisor, registry.RUNNING):
                status = registry.INTERRUPTED if cut.review_id else registry.QUEUED
                registry.change_turn(self.db, cut, status=status)

    def _has_news(self) -> bool:
        latest = events.last_id(self.db)
        answered = events.between(self.db, self.last_event, latest, event_kinds.REVIEW_SUBMITTED)
        self.last_event = latest or self.last_event
        is_due = self.backlog.open and time.monotonic() > self.looked_at + _LOOK_ANYWAY
        return bool(answered or is_due)

    def _look(self) -> None:
        self._has_news()
        self.looked_at = time.monotonic()
        self.watchers.ask()
        self.backlog = reports.standing(self.db, self.supervisor, reports.all_reviews())

    def _next(self) -> Turn | None:
        supervisor, now = self.supervisor, time.monotonic()
        due = [r for r in self.backlog.in_reach if self.not_before.get(r, 0) <= now]
        has_work = due or self._messages() or registry.turns(self.db, supervisor, registry.QUEUED)
        is_called = waking.is_due(self.db, self.session)
        if not has_work and not is_called and supervisor.phase == registry.IDLE:
            return None
        with self.db.transaction():
            for message in (messages := self._messages()):
                registry.enqueue(self.db, supervisor, message.text)
            events.acknowledge(self.db, messages)
            if due and not registry.turns(self.db, supervisor, registry.QUEUED):
                prompt = reports.prompt(due[0], self.backlog.servers.get(due[0]))
                registry.enqueue(self.db, supervisor, prompt, due[0])
            is_busy = registry.turns(self.db, supervisor, registry.QUEUED)
            if not is_busy and waking.take(self.db, self.session):
                registry.enqueue(self.db, supervisor, waking.PROMPT)
            if not (queued := registry.turns(self.db, supervisor, registry.QUEUED)):
                registry.update(self.db, supervisor, phase=registry.IDLE)
                return None
            registry.change_turn(
                self.db, queued[0], status=registry.RUNNING, started_at=time.time()
            )
            registry.update(self.db, supervisor, phase=registry.WORKING)
        return queued[0]

    def _messages(self) -> list[events.Event]:
        """Return the person's unread messages, each of which is a prompt."""
        unread = events.unread(self.db, self.session.address)
        return [
            event for event in unread if event.kind == event_kinds.MESSAGE and event.sender is None
        ]

    def _take(self, this: Turn) -> None:
        if this.review_id in self.backlog.servers:
            self.watchers.mark_delivered(self.backlog.servers[this.review_id], this.review_id)
        elif this.review_id:
            reports.mark_delivered(this.review_id)
        else:  # The person is here, and may have mended what kept a report from being read.
            self.tries.clear()
            self.not_before.clear()
        if self.backlog.owed:
            self._look()
        before = self.backlog
        again = _AGAIN if this.started_at and self.supervisor.has_spoken else ""
        preface = again or (_AS_TEXT if this.prompt.lstrip().startswith("/") else "")
        prompt = "\n\n".join(
            filter(None, (preface, this.prompt, session_link.begin_work(self.db, self.session)))
        )
        turn.write_log(self.supervisor, [f"> {line}" for line in this.prompt.splitlines()])
        outcome = self._run(prompt)
        self._look()
        read = self.backlog.read_since(before)
        if outcome.status != registry.SUCCEEDED:
            read = []
        elif this.review_id and this.review_id not in read:
            outcome = outcome._replace(status=registry.FAILED, error=self._unread(this.review_id))
        with self.db.transaction():
            reports.acknowledge(self.db, self.supervisor, read)
            registry.change_turn(self.db, this, ended_at=time.time(), **outcome._asdict())
            registry.update(self.db, self.supervisor, error=outcome.error)
        for review_id in read:
            del self.backlog.owed[review_id]
        self._after(this, outcome)

    def _unread(self, review_id: str) -> str:
        if (server := self.backlog.servers.get(review_id)) and server.error:
            return f"{server.url} cannot say whether {review_id} was read: {server.error}"
        return f"the agent did not read the report {review_id}."

    def _run(self, prompt: str) -> turn.Outcome:
        supervisor = self.supervisor
        try:
            return turn.Run(self.db, supervisor, self.setup, self.lock).take(
                prompt, self._must_stop
            )
        except turn.CannotResume as cause:
            if supervisor.has_spoken or any(
                t.ended_at for t in registry.turns(self.db, supervisor)
            ):
                raise PccError(
                    f"{supervisor.options.agent} cannot resume the conversation "
                    f"{supervisor.conversation}: "
                    f"{cause}. Prompts and reports are kept: mend that, then "
                    f"`pcc task start {supervisor.title}`.",
                    code=cause.code,
                ) from None
        # The first turn was cut off before the model's first word, and nothing had been saved.
        registry.update(self.db, supervisor, conversation=None)
        return self._run(prompt)

    def _after(self, this: Turn, outcome: turn.Outcome) -> None:
        will_retry = False
        if this.review_id and outcome.error:
            failures = self.tries[this.review_id]
            self.tries[this.review_id] += 1
            will_retry = failures < len(_PAUSES)
            pause = _PAUSES[failures] if will_retry else float("inf")
            self.not_before[this.review_id] = time.monotonic() + pause
        if outcome.error:
            turn.write_log(self.supervisor, [outcome.error])
        if outcome.error and not will_retry:
            session_link.call_person(self.session, outcome.error)
        else:
            session_link.rest(self.session)
