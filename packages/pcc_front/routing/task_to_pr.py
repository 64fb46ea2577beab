"""`sandbox-run --pr`: the pipeline `pcc-task run … | pcc-merge pr -`."""

import signal

from pcc_common import errors
from pcc_common.system import children, log
from pcc_front.routing.forwarding import sibling, take


def run(arguments: list[str]) -> int:
    """Run the pipeline, and return the worse of the two statuses."""
    if "--detach" in arguments:
        log.say("--pr cannot wait with --detach. Later, run: pcc task wait --all | pcc merge pr -")
        return errors.USAGE
    fields, arguments = take(arguments, "--field")
    printing = [word for word in arguments if word in ("--json", "--table")]
    printing += [f"--field={field}" for field in fields]
    directories = take(arguments, "-C")[0] + take(arguments, "--repo")[0]
    for_task = [word for word in arguments if word != "--table"]
    for_pr = [*printing, *(f"--repo={directory}" for directory in directories)]

    # Ctrl-C reaches both, and the task needs time to bring its work home.
    signal.signal(signal.SIGINT, lambda *_: None)
    task = children.start(sibling("task").argv("run", *for_task), stdin=None, stderr=None)
    signal.signal(signal.SIGTERM, lambda *_: task.terminate())
    argv = sibling("merge").argv("pr", *for_pr, "-")
    pr = children.start(argv, stdin=task.stdout, stdout=None, stderr=None)
    assert task.stdout
    task.stdout.close()
    return max(status if status >= 0 else 128 - status for status in (task.wait(), pr.wait()))
