"""What a native box costs: to make and end, for each command, and for each byte."""

from bench import pairs
from support import boxes

SIZE = 200 << 20


def measure(scratch):
    for kind, target in (("bubblewrap", 5), ("srt", 15)):
        with boxes.provider(kind, scratch):
            yield pairs.ratio(f"create and kill, {kind}", _whole_life, target=target, rounds=5)
    with boxes.provider("bubblewrap", scratch):
        run = ["pcc-sandbox", "exec", "--no-log", boxes.create()["id"], "--"]
        yield pairs.ratio("exec true", lambda: pairs.timed([*run, "true"]), target=2)
        yield pairs.ratio(
            "200 MiB in and out through exec",
            lambda: _through([*run, "cat"]),
            lambda: _through(["cat"]),
            "x a bare pipe",
            target=5,
            rounds=3,
        )


def _whole_life():
    return pairs.timed(["pcc-sandbox", "create", "--name", "b"]) + pairs.timed(
        ["pcc-sandbox", "kill", "b"]
    )


def _through(argv):
    return pairs.timed(["sh", "-c", f'head -c {SIZE} /dev/zero | "$@" | wc -c', "-", *argv])
