from pcc_common.caller import Caller
from pcc_common.cli import Answer, verb
from pcc_sandbox import providers, records
from pcc_sandbox.provider import Offer


@verb
def providers_(caller: Caller) -> Answer:
    """Say which providers are usable, or why not, and which is chosen.

    Exits 1 if `create` could choose none.

    Example: pcc-sandbox providers
    """
    offers = providers.survey(caller.config)
    candidates = providers.candidates(caller.config, None)
    chosen = next((name for name in candidates if isinstance(offers[name], Offer)), None)
    found = [records.provider(name, offer, chosen=name == chosen) for name, offer in offers.items()]
    return Answer(found, yes=chosen is not None)
