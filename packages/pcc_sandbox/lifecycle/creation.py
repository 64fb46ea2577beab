"""Making a box."""

import re
import time
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from pcc_common.config import Config
from pcc_common.errors import PccError, UsageError
from pcc_common.state import store
from pcc_common.state.store import Store
from pcc_common.system import log, processes
from pcc_sandbox import choice, providers, settings
from pcc_sandbox.lifecycle import lifetime
from pcc_sandbox.lifecycle.provisioning import Outfit
from pcc_sandbox.network import hosts
from pcc_sandbox.provider import BoxLocation, BoxRequest, Capabilities, LocatableById, Unavailable
from pcc_sandbox.state import boxes
from pcc_sandbox.state.boxes import Box


class Order(NamedTuple):
    needs: choice.Needs
    name: str | None
    lifetime: float
    network: bool
    hosts: Iterable[str]
    labels: dict[str, str]
    outfit: Outfit


def create(db: Store, config: Config, order: Order) -> Box:
    """Make a box with the first candidate that can."""
    if order.name is not None:
        if not re.fullmatch(r"\w[\w.@+/-]{0,127}", order.name):
            raise UsageError(f"{order.name!r} cannot name a box. Use letters, digits, - and _.")
        for namesake in boxes.select(db, "name = ? AND ended_at IS NULL", order.name):
            lifetime.refresh(db, namesake)
        boxes.require_free(db, order.name)
    allowed = map(hosts.parse, [*config.get(settings.ALLOW_HOSTS), *order.hosts])
    order = order._replace(hosts=list(dict.fromkeys(allowed)))
    config = order.outfit.adjusted(config)
    chosen = choice.choose(config, order.needs)
    reasons: list[str] = []
    told = 0
    for name in chosen.names:
        try:
            offer = providers.load(name).offer(config, order.network)
            for passed_over in reasons[told:]:
                log.say(f"falling back from {passed_over}")
            told = len(reasons)
            if chosen.why:
                log.say(f"auto chose {name}: {chosen.why}.")
            return _create_with(db, config, order, name, offer)
        except Unavailable as reason:
            reasons.append(f"{name}: {reason}")
    raise Unavailable(f"cannot make a box. {' '.join(reasons)}")


def _create_with(
    db: Store, config: Config, order: Order, provider: str, offer: Capabilities
) -> Box:
    driver = providers.load(provider)
    log.say(_announcement(provider, offer))
    outfit = order.outfit.for_network(config, offer.network)
    order = order._replace(hosts=dict.fromkeys([*order.hosts, *outfit.hosts]))
    box_id, now = store.new_id("box"), time.time()
    box = Box(
        id=box_id,
        name=order.name or box_id,
        provider=provider,
        state="starting",
        **offer._asdict(),
        allowed_hosts=hosts.listable(order.hosts) if offer.network == "allow_list" else [],
        labels=order.labels,
        place=(
            driver.foresee(config, box_id)
            if isinstance(driver, LocatableById)
            else BoxLocation({}, "", "")
        ),
        process=processes.myself(),
        created_at=now,
        expires_at=now + order.lifetime,
    )
    boxes.add(db, box)
    try:
        wish = BoxRequest(box.id, order.lifetime, order.network, box.allowed_hosts, order.needs.gpu)
        place = driver.create(config, wish)
    except BaseException:
        if box.place.handle:
            with suppress(PccError):
                driver.remove(box.place)
        boxes.forget(db, box)
        raise
    expires_at = lifetime.granted(box._replace(place=place), time.time() + order.lifetime)
    box = outfit.apply(db, config, boxes.change(db, box, place=place, expires_at=expires_at))
    return boxes.change(db, box, state="running")


def _announcement(provider: str, offer: Capabilities) -> str:
    rate = f" at ${offer.hourly_rate:.2f} an hour" if offer.hourly_rate else ""
    network = {
        "open": "The network is open; --no-network closes it.",
        "allow_list": "It can reach allowed hosts only.",
        "none": "It has no network.",
    }[offer.network]
    return f"making a box with {provider} ({offer.isolation}){rate}. {network}"
