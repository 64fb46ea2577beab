"""A real sshd on loopback, as another machine with a home and a pcc of its own."""

import os
import socket
import subprocess
from contextlib import contextmanager

from support import world


@contextmanager
def machine(folder):
    """Yields the environment for `--provider ssh`."""
    program = world.needs("/usr/sbin/sshd")
    (folder / "home").mkdir(parents=True)
    for key in ("host-key", "key"):
        world.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / key)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    server = f"""
        ListenAddress 127.0.0.1:{port}
        HostKey {folder}/host-key
        AuthorizedKeysFile {folder}/key.pub
        AuthenticationMethods publickey
        DisableForwarding yes
        PermitUserRC no
        StrictModes no
        PidFile none
        SetEnv HOME={folder}/home PCC_HOME={folder}/pcc PCC_NATIVE_ISOLATION=bubblewrap
    """
    client = f"""
        HostName 127.0.0.1
        Port {port}
        IdentityFile {folder}/key
        IdentitiesOnly yes
        IdentityAgent none
        UserKnownHostsFile {folder}/known_hosts
    """
    known = f"[127.0.0.1]:{port} {(folder / 'host-key.pub').read_text()}"
    world.write(folder, {"sshd_config": server, "ssh_config": client, "known_hosts": known})
    argv = [program, "-D", "-E", folder / "log", "-f", folder / "sshd_config"]
    if os.geteuid() == 0:  # Then it wants /run/sshd.
        own_run = 'mount -t tmpfs -o mode=755 run /run && mkdir /run/sshd && exec "$@"'
        argv = ["unshare", "--mount", "sh", "-c", own_run, "sh", *argv]
    (folder / "log").touch()
    with subprocess.Popen(argv) as running:
        try:
            world.eventually(lambda: "listening" in (folder / "log").read_text())
            yield {
                "PCC_SSH_HOST": "other",
                "PCC_SSH_OPTIONS": f"-F,{folder}/ssh_config",
                "PCC_SSH_COMMAND": f"echo Welcome; {world.COMMANDS}/pcc-sandbox",
            }
        finally:
            _end_connections(running.pid)
            running.terminate()


def _end_connections(pid):
    import psutil

    for connection in psutil.Process(pid).children():
        connection.terminate()
