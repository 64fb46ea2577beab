"""The other commands, for someone who has only heard of `parallel-cc`."""

import os
from importlib.util import find_spec

TOOLS = {
    "pcc-session": "Sessions, workspaces and messages; resume and restore.",
    "pcc-claim": "Who is editing what.",
    "pcc-merge": "Predict and resolve conflicts, rebase, land, open pull requests.",
    "pcc-merge-watch": "Hear when a branch has merged.",
    "pcc-task": "Agents that work unattended.",
    "pcc-review": "An agent asks, and you answer.",
    "pcc-sandbox": "Boxes: isolated machines, here or in a cloud.",
    "pcc-sync": "Move a working tree to another place and back.",
    "pcc-mcp": "pcc's tools for agents.",
}


def with_verb(verb: str) -> list[str]:
    """The commands that have VERB. A verb is a file, so no tool need be loaded."""
    found = []
    for tool in TOOLS:
        spec = find_spec(tool.replace("-", "_"))
        files = os.listdir(f"{os.path.dirname(spec.origin)}/verbs") if spec and spec.origin else []
        if f"{verb.replace('-', '_')}.py" in files:
            found.append(f"{tool} {verb}")
    return found
