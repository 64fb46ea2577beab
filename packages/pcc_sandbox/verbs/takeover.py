import click

from pcc_common import cli, notify
from pcc_common.caller import Caller
from pcc_common.cli import Answer, verb
from pcc_common.errors import UsageError
from pcc_common.state import event_kinds, events
from pcc_common.system import log
from pcc_sandbox import arguments
from pcc_sandbox.lifecycle import lifetime, takeovers
from pcc_sandbox.state import boxes


@verb
@arguments.one_box
@click.option("--reason", metavar="TEXT", help="What the person should do there.")
@click.option("--timeout", type=cli.DURATION, default="30m", help="Give up sooner than after 30m.")
def takeover(caller: Caller, name: str, reason: str | None, timeout: float) -> Answer:
    """Hand BOX to a person, and wait until they hand it back. Exit with 1 if they do not.

    Example: pcc-sandbox takeover web --reason 'Sign in to the staging site'
    """
    if timeout > takeovers.LONGEST:
        raise UsageError("a takeover lasts 30 minutes at most. Give a shorter --timeout.")
    db, reason = boxes.open_store(caller), takeovers.words(reason)
    box = lifetime.require_running(db, boxes.named(db, name))
    session = caller.session if caller.in_repository else None
    sender = session.name if session else None
    asker = sender or "An agent"
    news = (
        f"{asker} hands you the box {box.name}{f' ({reason})' if reason else ''}. Enter it with "
        f"`pcc sandbox shell {box.name}`, then run `pcc sandbox handback {box.name}`."
    )
    with takeovers.hold(db, box, takeovers.AGENT, reason, timeout, sender) as held:
        if caller.in_repository:
            data: event_kinds.OfBox = {"box": box.id}
            events.post(db, caller.repo.key, event_kinds.TAKEOVER, news, sender=sender, data=data)
        notify.person(caller.config, news, asker, caller.directory)
        log.say(news)
        ended = takeovers.await_handback(db, box, held)
    return Answer([takeovers.record(ended, box)], yes=ended.state == takeovers.HANDED_BACK)
