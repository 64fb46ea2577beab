"""The last line of a test run: what to install for the tests that were skipped."""

import re

from support import world

_DEBIAN = {
    "bwrap": "bubblewrap",
    "a native box": "bubblewrap",
    "/usr/sbin/sshd": "openssh-server",
    "ssh-keygen": "openssh-client",
    "ssh": "openssh-client",
    "chromium": "chromium-headless-shell",
    "bsdtar": "libarchive-tools",
    "ps": "procps",
    "rg": "ripgrep",
    "ip": "iproute2",
    "node": "npm",
}


def advice(reasons):
    """Return the line for these reasons to skip, or None if no program was missing."""
    needed = {found[1] for reason in reasons if (found := re.search("needs (.*)", reason))}
    debian = {"npm", *(world.ROOT / ".ci/debian-packages").read_text().split()}
    conda = re.findall(r"(?m)^[\w-]+", (world.ROOT / ".ci/conda-packages").read_text())
    apt, forge, other = set(), set(), set()
    for what in needed:
        name = "npm" if "from npm" in what else _DEBIAN.get(what, what)
        (apt if name in debian else forge if name in conda else other).add(name)
    parts = [
        f"{words} {joint.join(sorted(names))}"
        for words, joint, names in [
            ("apt install", " ", apt),
            ("from conda-forge", ", ", forge),
            ("provide", ", ", other),
        ]
        if names
    ]
    return f"To run the skipped tests: {'; '.join(parts)}." if parts else None
