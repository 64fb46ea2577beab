import json
import os
import subprocess
import sys

from pcc_common.system import processes
from support import world

AS_ON_MACOS = """
import sys
from pcc_merge.verifying import keeper, strays
strays.adopt_orphans = lambda: False
keeper.main(sys.argv[1], sys.argv[2], "everything")
"""


def test_where_orphans_cannot_be_adopted_they_are_found_by_session_or_by_mark(scratch):
    new_session = (
        "import os; os.setsid(); print(os.getpid(), flush=True); os.execlp('sleep', 's', '600')"
    )
    command = f"""
        (env -i /bin/sleep 600 & echo $! >unmarked)
        ("{sys.executable}" -c "{new_session}" >moved &)
        until [ -s moved ]; do sleep 0.05; done
    """
    argv = [sys.executable, "-c", AS_ON_MACOS, scratch / "log", os.urandom(8).hex()]
    with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as keeper:
        request = {"command": command, "cwd": str(scratch), "env": dict(os.environ)}
        print(json.dumps(request), file=keeper.stdin, flush=True)
        assert keeper.stdout.readline() == "0\n"
        pids = [int((scratch / name).read_text()) for name in ("unmarked", "moved")]
        assert all(map(processes.identify, pids))
    world.eventually(lambda: not any(map(processes.identify, pids)), seconds=5)
