import json
import sys
from pathlib import Path

from support import world

RACERS, ROUNDS = 32, 20


def test_of_32_sessions_racing_for_one_claim_exactly_one_wins_each_time(join):
    peers = [join(f"racer{n}", *(["--here"] if n % 8 else [])) for n in range(RACERS)]
    # Not forked from here: each would copy all that pytest has loaded.
    racing = (sys.executable, "-P", Path(__file__).with_name("racing.py"))
    rounds = json.loads(world.run(*racing, ROUNDS, *(peer.id for peer in peers)).stdout)
    assert [sorted(statuses) for statuses in rounds] == [[0] + [1] * (RACERS - 1)] * ROUNDS
    assert len(peers[0].claim("list")) == ROUNDS
