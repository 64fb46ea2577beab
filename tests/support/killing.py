"""Cutting a command off with kill -9 at each git call that changes something."""

import os
import shutil
import subprocess

from support import world

# Counts the calls that match, and kills pcc before (odd $KILL_AT) or after (even) one of them.
# The command is the first to call git. The pid that its caller knows may be a stand-in's.
GIT = """\
#!/bin/sh
[ -s "$KILL_PID" ] || echo "$PPID" >"$KILL_PID"
case "$GIT_INDEX_FILE $* " in
  {calls}) ;;
  *) exec {git} "$@" ;;
esac
read -r seen <"$KILL_COUNT"
echo $((seen + 2)) >"$KILL_COUNT"
read -r victim <"$KILL_PID"
[ $((seen + 1)) != "$KILL_AT" ] || {{ kill -9 "$victim" "$PPID"; exit 1; }}
{git} "$@"
status=$?
[ $((seen + 2)) != "$KILL_AT" ] || kill -9 "$victim" "$PPID"
exit $status
"""


def at_each_step(scratch, argv, *, cwd, calls):
    """Yields after each kill, then puts SCRATCH back as it was. CALLS is a pattern of sh's case."""
    tools = scratch.with_name(scratch.name + "-killing")
    world.write(tools, {"git": GIT.format(git=shutil.which("git"), calls=calls)})
    (tools / "git").chmod(0o755)
    world.run("cp", "-Rp", scratch, tools / "before")
    env = {
        "PATH": f"{tools}:{os.environ['PATH']}",
        "KILL_COUNT": str(tools / "count"),
        "KILL_PID": str(tools / "pid"),
    }
    for step in range(1, 1000):
        world.write(tools, {"count": "0\n", "pid": ""})
        done = world.run(*argv, cwd=cwd, status=None, env={**env, "KILL_AT": str(step)})
        if done.returncode != -9:
            assert done.returncode == 0, done.stdout + done.stderr
            assert step > 4, "it was hardly ever killed"
            return
        yield step
        for entry in scratch.iterdir():
            shutil.rmtree(entry) if entry.is_dir() else entry.unlink()
        subprocess.run(["cp", "-Rp", f"{tools}/before/.", scratch], check=True)
        os.chdir(scratch)
