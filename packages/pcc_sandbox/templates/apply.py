"""Bringing a new box to its template's prepared state, from the cache if that has it.

The cache can be trusted because of when and from what it is made. The box is still `starting`, so
nobody else can run a command in it or give it a secret; and set-up sees no file of the project
but the lock files, which are part of the key.
"""

import hashlib
import os
import posixpath
import re
import shlex
import time
from collections.abc import Iterable
from typing import NamedTuple

from pcc_common.errors import PccError
from pcc_common.system import files, locks, log
from pcc_sandbox import settings
from pcc_sandbox.scripting import uploads
from pcc_sandbox.state.boxes import Box
from pcc_sandbox.templates import cache
from pcc_sandbox.templates.catalog import Template
from pcc_sandbox.templates.project import Project

_OWN = ".pcc-template"
_SHOWN_LINES = 20


class Plan(NamedTuple):
    template: Template
    project: Project
    set_up: bool


def environment(box: Box, template: Template) -> str:
    """Return lines of sh that set the template's variables.

    In a value, $NAME and ${NAME} are expanded, and nothing else is.
    """

    def quoted(value: str) -> str:
        parts = re.split(r"(\$[A-Za-z_]\w*|\$\{[A-Za-z_]\w*\})", value, flags=re.ASCII)
        return "".join(f'"{p}"' if n % 2 else shlex.quote(p) for n, p in enumerate(parts))

    values = {
        "PCC_PROJECT": shlex.quote(f"{box.place.workdir}/repo"),
        "PATH": shlex.quote(f"{box.place.home}/{_OWN}/bin") + ':"$PATH"',
    }
    own = [(name, quoted(value)) for name, value in template.variables.items()]
    pairs = [*values.items(), *own, ("PCC_PATH", '"$PATH"')]
    return "".join(f"export {name}={value}\n" for name, value in pairs)


def furnish(box: Box, plan: Plan, surroundings: object, retention: float) -> None:
    """Bring BOX to the template's prepared state, from the cache if possible.

    SURROUNDINGS is what else that state depends on, such as the image.
    """
    template, began = plan.template, time.monotonic()
    found = _survey(box, plan)
    if not plan.set_up:
        return
    if not template.setup:
        _prepare(box, plan)
        return
    digests = {name: hashlib.sha256(v).digest() for name, v in plan.project.lock_files.items()}
    facts = (box.provider, box.environment, found, surroundings, template.setup, digests, _script())
    key = hashlib.sha256(ascii(facts).replace(box.id, "").encode()).hexdigest()
    path = cache.path_of(template.name, key)
    if not (entry := cache.open_entry(path, retention)):
        # Of the boxes that start together one sets up, and the others wait for its result.
        with locks.hold("template", key[:2]):
            if not (entry := cache.open_entry(path, retention)):
                log.say(f"setting up {template.name}.")
                _prepare(box, plan)
                _save(box, path, retention)
    if entry:
        with entry:
            _restore(box, path, cache.contents(entry))
    how = "restored from the cache" if entry else "set up"
    log.say(f"{template.name} was {how} in {time.monotonic() - began:.1f}s.")


def _survey(box: Box, plan: Plan) -> list[str]:
    """Upload the scripts, and return what the box has of the required programs."""
    template, said = plan.template, bytearray()
    wanted = [word for pair in template.requires.items() for word in pair]
    script = f'tar -xof - -C "$HOME" && {_call("survey", *wanted)}'
    try:
        uploads.exchange(box, script, [uploads.pack(_own_files(plan))], said.extend)
    except uploads.Failed as error:
        raise PccError(f"cannot give the box its template: {error} It needs sh and tar.") from None
    lines = said.decode(errors="replace").split("\n")
    is_native = box.provider == "native"
    place = "your PATH" if is_native else "the box's image"
    for (program, version), line in zip(template.requires.items(), lines, strict=False):
        need, has = f"{program} {version}".strip(), line.partition(" ")[0]
        if not has:
            way = "Install it, or use --provider docker" if is_native else "Use one that has it"
            raise PccError(f"{template.name} needs {need}, and {place} has no {program}. {way}.")
        if version and not f"{has}.".startswith(f"{version}."):
            log.say(f"{template.name} wants {need}, which {place} lacks. The box uses {has}.")
    return lines


def _own_files(plan: Plan) -> dict[str, bytes]:
    project, template = plan.project, plan.template
    texts = {
        "folders": project.folders,
        # Never empty: to some greps, no pattern at all matches every line.
        "project": [".", *project.own],
        "lock-files": list(project.lock_files),
    }
    for kind, commands in (("setup", template.setup), ("postSetup", template.post_setup)):
        texts |= {f"{kind}/{n}": [command] for n, command in enumerate(commands, 1)}
    own = {name: os.fsencode("".join(f"{t}\n" for t in lines)) for name, lines in texts.items()}
    return {f"{_OWN}/{name}": data for name, data in (own | {"bin/pcc-setup": _script()}).items()}


def _prepare(box: Box, plan: Plan) -> None:
    # Some tars take an archive with no member for a damaged one.
    lock_files = plan.project.lock_files or {".pcc-nothing": b""}
    script = f'{_call("prepare")} && rm -f "$PCC_PROJECT/.pcc-nothing"'
    try:
        uploads.exchange(box, script, [uploads.pack(lock_files)])
    except uploads.Failed as error:
        for line in error.lines[-_SHOWN_LINES:-1]:
            log.line(f"  {log.printable(line)}")
        name = plan.template.name
        way = f"See `pcc sandbox templates show {name}`."
        if error.exit_code is None:
            way = "Give it a longer --timeout."
        elif box.network != "open":
            way += " If it needs a host that the box cannot reach, give --allow-host."
        raise PccError(f"cannot set up {name}: {error} {way}", code="setup") from None


def _save(box: Box, path: str, retention: float) -> None:
    flags, top = _archive(box)
    folders = [posixpath.relpath(folder, top) for folder in (box.place.workdir, box.place.home)]
    script = _call("save", flags, top, *folders, box.id if box.id in top else "")
    try:
        with cache.new_entry(path) as write:
            uploads.exchange(box, script, sink=write)
    except (PccError, OSError) as error:
        log.say(f"what set-up made is not cached: {error}")
    cache.prune(retention)


def _restore(box: Box, path: str, archive: Iterable[bytes]) -> None:
    try:
        uploads.exchange(box, _call("restore", *_archive(box)), archive)
    except uploads.Failed as error:
        cache.remove(path)
        raise PccError(f"cannot restore the cached set-up: {error} Try again.") from None


def _archive(box: Box) -> tuple[str, str]:
    """Return tar's flag, and the folder that it starts from.

    Compressing pays only across a network.
    """
    top = posixpath.commonpath([box.place.workdir, box.place.home])
    return "" if box.provider in settings.LOCAL_PROVIDERS else "z", top


def _call(*words: str) -> str:
    return f'/bin/sh "$HOME/{_OWN}/bin/pcc-setup" {shlex.join(words)}'


def _script() -> bytes:
    return files.read(os.path.join(os.path.dirname(__file__), "template.sh")) or b""
