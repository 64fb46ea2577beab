"""The tools that `pcc TOOL` runs."""

import os

TOOLS = {
    "session": "Sessions, workspaces and messages; resume and restore.",
    "claim": "Who is editing what.",
    "merge": "Predict and resolve conflicts, rebase, land, open pull requests.",
    "merge-watch": "Hear when a branch has merged.",
    "task": "Agents that work unattended.",
    "review": "An agent asks, and you answer.",
    "sandbox": "Boxes: isolated machines, here or in a cloud.",
    "sync": "Move a working tree to another place and back.",
    "mcp": "pcc's tools for agents.",
}


def with_verb(verb: str) -> list[str]:
    """Return the tools that have VERB. A verb is a file, so no tool need be loaded."""
    from importlib.util import find_spec

    found = []
    for tool in TOOLS:
        spec = find_spec(f"pcc_{tool.replace('-', '_')}")
        files = os.listdir(f"{os.path.dirname(spec.origin)}/verbs") if spec and spec.origin else []
        if f"{verb.replace('-', '_')}.py" in files:
            found.append(tool)
    return found
