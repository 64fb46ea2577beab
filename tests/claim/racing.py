"""Usage: racing.py ROUNDS SESSION…

In each round all the sessions ask for one claim at once. Prints the statuses of each round.
"""

import gc
import json
import multiprocessing
import os
import sys

import pcc_claim.verbs.add  # noqa: F401
from pcc_claim.__main__ import main
from pcc_common.state import sessions


def race(session_id, rounds, line, results):
    """Run the command line in this process: an interpreter for each call would take a minute."""
    os.environ[sessions.ID_VARIABLE] = session_id
    sys.stdout = sys.stderr = open(os.devnull, "w")  # noqa: SIM115
    statuses = []
    for number in range(rounds):
        sys.argv = ["pcc-claim", "add", "--mode", "exclusive", f"file{number}.py"]
        line.wait()
        try:
            main()
        except SystemExit as done:
            statuses.append(done.code)
    results.put(statuses)


if __name__ == "__main__":
    gc.freeze()
    forks, rounds, ids = multiprocessing.get_context("fork"), int(sys.argv[1]), sys.argv[2:]
    line, results = forks.Barrier(len(ids)), forks.Queue()
    for session_id in ids:
        forks.Process(target=race, args=[session_id, rounds, line, results], daemon=True).start()
    print(json.dumps(list(zip(*(results.get(timeout=300) for _ in ids), strict=True))))
