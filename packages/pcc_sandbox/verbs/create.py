import signal
from typing import Any

import click

from pcc_common import cli
from pcc_common.caller import Caller
from pcc_common.cli import Answer, verb
from pcc_sandbox import arguments, choice, records, settings
from pcc_sandbox.lifecycle import creation, lifetime
from pcc_sandbox.lifecycle.provisioning import Outfit
from pcc_sandbox.state import boxes


@verb
@arguments.needs
@click.option("--name", metavar="NAME", help="A name to use in place of the id.")
@click.option("--timeout", type=cli.DURATION, help="The box's lifetime; 1h by default.")
@click.option("--no-network", is_flag=True, help="Give it no network at all.")
@click.option("--allow-host", multiple=True, metavar="HOST[:PORT]", help="Add to the allow-list.")
@click.option("--label", multiple=True, metavar="KEY=VALUE", help="A label to find it by.")
@click.option("--template", metavar="NAME", help="Set it up for this checkout; see `templates`.")
@click.option("--no-setup", is_flag=True, help="Leave the template's set-up to `pcc-setup` in it.")
def create(
    caller: Caller,
    name: str | None,
    timeout: float | None,
    no_network: bool,
    allow_host: tuple[str, ...],
    label: tuple[str, ...],
    template: str | None,
    no_setup: bool,
    **asked: Any,
) -> Answer:
    """Make a box. It ends by itself when its lifetime runs out.

    Example: pcc-sandbox create --name web --timeout 30m
    """
    needs = choice.Needs(**asked)
    if timeout is None:
        timeout = max(caller.config.get(settings.LIFETIME), needs.duration or 0)
    seconds = lifetime.checked(timeout)
    labels = arguments.labels(label)
    outfit = Outfit.asked(caller, template, set_up=not no_setup)
    order = creation.Order(needs, name, seconds, not no_network, allow_host, labels, outfit)
    # Like Ctrl-C, so that a box that is half made is taken down again.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    return Answer([records.box(creation.create(boxes.open_store(caller), caller.config, order))])
