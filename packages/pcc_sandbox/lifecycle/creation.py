"""Making a box."""

import random
import re
import time
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from pcc_common.config import Config
from pcc_common.errors import UsageError
from pcc_common.state import store
from pcc_common.state.store import Store
from pcc_common.system import clock, log, processes, wording
from pcc_sandbox import choice, providers, settings
from pcc_sandbox.lifecycle import lifetime
from pcc_sandbox.lifecycle.provisioning import Outfit
from pcc_sandbox.network import hosts
from pcc_sandbox.provider import BoxLocation, BoxRequest, Capabilities, LocatableById, Unavailable
from pcc_sandbox.retries import AtCapacity
from pcc_sandbox.state import boxes
from pcc_sandbox.state.boxes import Box

_FIRST_PAUSE, _LONGEST_PAUSE = 1.0, 30.0


class Order(NamedTuple):
    needs: choice.Needs
    name: str | None
    lifetime: float
    network: bool
    hosts: Iterable[str]
    labels: dict[str, str]
    outfit: Outfit


def create(db: Store, config: Config, order: Order) -> Box:
    """Make a box with the first candidate that can. If all that could are full, wait for room."""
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
    patience = config.get(settings.QUEUE_TIMEOUT)
    deadline, pause, names = time.monotonic() + patience, _FIRST_PAUSE, chosen.names
    reasons: dict[str, Unavailable] = {}
    while not (box := _try_each(db, config, order, chosen._replace(names=names), reasons)):
        names = [name for name in names if isinstance(reasons[name], AtCapacity)]
        said = " ".join(f"{name}: {reason}" for name, reason in reasons.items())
        if not names or time.monotonic() > deadline:
            raise Unavailable(f"cannot make a box. {said}")
        if pause == _FIRST_PAUSE:
            log.say(f"waiting up to {clock.span(patience)} for room. {said}")
        # The tasks of a batch meet a limit together, and must not come back together.
        time.sleep(min(pause * random.uniform(1, 1.5), patience))
        pause = min(2 * pause, _LONGEST_PAUSE)
    return box


def _try_each(
    db: Store, config: Config, order: Order, chosen: choice.Choice, reasons: dict[str, Unavailable]
) -> Box | None:
    """Make a box with the first provider that can, and note in REASONS why the others could not."""
    untold: list[str] = []
    for name in chosen.names:
        is_first_try = name not in reasons
        try:
            offer = providers.load(name).offer(config, order.network)
            if is_first_try:
                while untold:
                    log.say(f"falling back from {untold.pop(0)}")
                if chosen.why:
                    log.say(f"auto chose {name}: {chosen.why}.")
                log.say(_announcement(name, offer))
            return _create_with(db, config, order, name, offer)
        except Unavailable as reason:
            reasons[name] = reason
            untold.append(f"{name}: {reason}")
    return None


def _create_with(
    db: Store, config: Config, order: Order, provider: str, offer: Capabilities
) -> Box:
    driver = providers.load(provider)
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
            with suppress(Exception):
                driver.remove(box.place)
        boxes.forget(db, box)
        raise
    expires_at = lifetime.granted(box._replace(place=place), time.time() + order.lifetime)
    box = outfit.apply(db, config, boxes.change(db, box, place=place, expires_at=expires_at))
    return boxes.change(db, box, state="running")


def _announcement(provider: str, offer: Capabilities) -> str:
    rate = f" at {wording.dollars(offer.hourly_rate)} an hour" if offer.hourly_rate else ""
    network = {
        "open": "The network is open; --no-network closes it.",
        "allow_list": "It can reach allowed hosts only.",
        "none": "It has no network.",
    }[offer.network]
    return f"making a box with {provider} ({offer.isolation}){rate}. {network}"
