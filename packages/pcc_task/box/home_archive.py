"""Everything that a box needs beside the project's files, as one tar for its home folder."""

import io
import json
import os
import shlex
import tarfile
from collections.abc import Mapping

from pcc_common.vcs import caches
from pcc_task import agents
from pcc_task.box import history
from pcc_task.box.credentials import OWN, Grant
from pcc_task.box.history import History
from pcc_task.state.spec import Spec

SECRETS = f"{OWN}/secrets.json"
"""For a runner that takes the task up later: the store has no secrets, and it must mask them."""
_RESUME_PROMPT = "You were interrupted. Go on with your task from where you left off.\n"


def script(name: str) -> str:
    with open(os.path.join(os.path.dirname(__file__), "scripts", f"{name}.sh")) as file:
        return file.read()


def pack(
    spec: Spec, grant: Grant, budget: float | None, base: str, past: History | None = None
) -> bytes:
    agent = agents.named(spec.agent)
    launch = agents.Launch(spec.model, budget, grant.base_url, spec.command)
    own = {
        "prompt": spec.prompt,
        "resume-prompt": _RESUME_PROMPT,
        "agent": f"exec {shlex.join(agent.argv(launch))}\n",
        "environment": grant.environment(),
        "exclude": "".join(f"{name}\n" for name in sorted(caches.NAMES)),
        "hash": "sha1" if len(base) == 40 else "sha256",
        "prepare.sh": script("prepare"),
        "work.sh": script("work"),
    }
    if past:
        own["history"] = "".join(f"{tip} {name}\n" for name, tip in past.tips.items())
    texts = {f"{OWN}/{name}": text for name, text in own.items()}
    texts |= {**agent.home_files(launch), **grant.files, SECRETS: json.dumps(grant.secrets)}
    if not past and (instructions := getattr(agent, "INSTRUCTIONS", None)):
        texts[instructions] = history.ADVICE
    contents = {path: text.encode(errors="surrogateescape") for path, text in texts.items()}
    if past:
        contents[f"{OWN}/history.tar"] = past.archive
    if spec.carried:
        contents[f"{OWN}/carried.tar"] = _carried(spec)
    return _private_tar(contents)


def _private_tar(contents: Mapping[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w", format=tarfile.GNU_FORMAT) as archive:
        for path, data in contents.items():
            entry = tarfile.TarInfo(path)
            entry.size, entry.mode = len(data), 0o600
            archive.addfile(entry, io.BytesIO(data))
    return buffer.getvalue()


def _carried(spec: Spec) -> bytes:
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w", format=tarfile.GNU_FORMAT) as archive:
        for path in spec.carried:
            if os.path.isfile(full := os.path.join(spec.checkout, path)):
                archive.add(full, path)
    return buffer.getvalue()
