from typing import Any

from pcc_common.caller import Caller
from pcc_common.cli import Answer, verb
from pcc_common.system import log
from pcc_sandbox import arguments, choice, providers, records
from pcc_sandbox.provider import Capabilities, Unavailable


@verb
@arguments.needs
def providers_(caller: Caller, **asked: Any) -> Answer:
    """Say which providers are usable, or why not, and which is chosen.

    Exits 1 if `create`, given the same flags, could choose none.

    Example: pcc-sandbox providers --provider auto --duration 2h
    """
    try:
        names, why = choice.choose(caller.config, choice.Needs(**asked))
    except Unavailable as reason:
        log.say(str(reason))
        names, why = [], None
    offers = providers.survey(caller.config, skipped=choice.banned(caller.config))
    chosen = next((name for name in names if isinstance(offers[name], Capabilities)), None)
    if chosen and why:
        log.say(f"auto would choose {chosen}: {why}.")
    found = [records.provider(name, offer, chosen=name == chosen) for name, offer in offers.items()]
    return Answer(found, yes=chosen is not None)
