"""From `create` to the end of a first command, on each provider that can be real here."""

from bench import pairs
from support import boxes

TARGETS = {"bubblewrap": 5, "srt": 15, "docker": 25, "ssh": 15, "nomad": 20}


def measure(scratch):
    for kind, target in TARGETS.items():
        flags = ["--no-network"] * (kind == "docker")
        with boxes.provider(kind, scratch):
            what = f"start-up, {kind}"
            yield pairs.ratio(what, lambda flags=flags: _start(flags), target=target, rounds=5)


def _start(flags):
    seconds = pairs.timed(["pcc-sandbox", "create", "--name", "b", *flags])
    seconds += pairs.timed(["pcc-sandbox", "exec", "b", "--", "true"])
    boxes.ask("kill", "b")
    return seconds
