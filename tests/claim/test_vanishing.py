from support import world


def test_a_holder_that_is_removed_while_it_is_looked_at_fails_no_one(lead, auth, agents, scratch):
    auth.claim("add", "a.py")
    world.write(auth.path, {"a.py": ""})
    agents.kill("auth")
    real, shim = world.needs("git"), scratch / "bin/git"
    meddle = f"rm {shim}; pcc-session discard auth >/dev/null"
    script = f'#!/bin/sh\n[ "$3" != status ] || {{ {meddle}; }}\nexec {real} "$@"\n'
    world.write(scratch, {"bin/git": script})
    shim.chmod(0o755)
    assert lead.claim("check", "a.py") == []
    assert not auth.path.exists()
