"""The verifier as the queue calls it: several slots at once, and one that is stopped."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from pcc_common.caller import Caller
from pcc_merge.verifying.verifier import NoVerdict, Verifier
from support import world


def test_slots_run_at_once_with_their_own_checkouts_and_ports_and_one_can_be_stopped(repo, scratch):
    commits = [world.commit(repo, {"who": name}) for name in ("good", "bad", "slow")]
    test = f"""
        echo "$PWD $PCC_PORT" >{scratch}/$(cat who)
        until [ -e {scratch}/go ]; do sleep 0.05; done
        case $(cat who) in bad) echo it broke; exit 3 ;; slow) sleep 600 ;; esac
    """
    seen = [scratch / name for name in ("good", "bad", "slow")]
    caller = Caller(str(repo))
    with ThreadPoolExecutor() as pool, Verifier(caller, test) as verifier:
        good, bad, slow = (
            pool.submit(verifier.verify, commit, slot=slot, name="w", target="main")
            for slot, commit in enumerate(commits)
        )
        world.eventually(lambda: all(path.exists() and path.read_text() for path in seen))
        (scratch / "go").touch()
        assert good.result().failure is None
        assert bad.result().failure == "the tests exited with 3"
        assert bad.result().output.endswith("it broke")
        verifier.cancel(2)
        with pytest.raises(NoVerdict):
            slow.result()
    folders, ports = zip(*(path.read_text().split() for path in seen), strict=True)
    assert len(set(folders)) == len(set(map(int, ports))) == 3
    assert world.records("pcc-session", "workspaces") == []
