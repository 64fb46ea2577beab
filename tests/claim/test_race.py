import multiprocessing
import os
import sys

from pcc_claim import __main__ as pcc_claim
from pcc_common import sessions

RACERS, ROUNDS = 32, 20


def race(session_id, line, results):
    """Run the command line in this process: 640 interpreters would take a minute to start."""
    os.environ[sessions.ID_VARIABLE] = session_id
    sys.stdout = sys.stderr = open(os.devnull, "w")  # noqa: SIM115
    statuses = []
    for number in range(ROUNDS):
        sys.argv = ["pcc-claim", "add", "--mode", "exclusive", f"file{number}.py"]
        line.wait()
        try:
            pcc_claim.main()
        except SystemExit as done:
            statuses.append(done.code)
    results.put(statuses)


def test_of_32_sessions_racing_for_one_claim_exactly_one_wins_each_time(join):
    peers = [join(f"racer{n}", *(["--here"] if n % 8 else [])) for n in range(RACERS)]
    forks = multiprocessing.get_context("fork")
    line, results = forks.Barrier(RACERS), forks.Queue()
    racers = [forks.Process(target=race, args=[peer.id, line, results]) for peer in peers]
    for racer in racers:
        racer.start()
    rounds = zip(*(results.get(timeout=300) for _ in racers), strict=True)
    for racer in racers:
        racer.join()
    assert [sorted(statuses) for statuses in rounds] == [[0] + [1] * (RACERS - 1)] * ROUNDS
    assert len(peers[0].claim("list")) == ROUNDS
