import signal

import click

from pcc_common import cli
from pcc_common.caller import Caller
from pcc_common.cli import Answer, verb
from pcc_common.settings import sandbox as settings
from pcc_sandbox import arguments, boxes, creation, lifetime, providers, records


@verb
@click.option("--provider", metavar="P", help=f"One of {', '.join(providers.NAMES)}.")
@click.option("--name", metavar="NAME", help="A name to use in place of the id.")
@click.option("--timeout", type=cli.DURATION, help="The box's lifetime; 1h by default.")
@click.option("--no-network", is_flag=True, help="Give it no network at all.")
@click.option("--allow-host", multiple=True, metavar="HOST[:PORT]", help="Add to the allow-list.")
@click.option("--label", multiple=True, metavar="KEY=VALUE", help="A label to find it by.")
def create(
    caller: Caller,
    provider: str | None,
    name: str | None,
    timeout: float | None,
    no_network: bool,
    allow_host: tuple[str, ...],
    label: tuple[str, ...],
) -> Answer:
    """Make a box. It ends by itself when its lifetime runs out.

    Example: pcc-sandbox create --name web --timeout 30m
    """
    seconds = lifetime.checked(caller.config.get(settings.LIFETIME) if timeout is None else timeout)
    labels = arguments.labels(label)
    order = creation.Order(provider, name, seconds, not no_network, allow_host, labels)
    # Like Ctrl-C, so that a box that is half made is taken down again.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    return Answer([records.box(creation.create(boxes.open_store(caller), caller.config, order))])
