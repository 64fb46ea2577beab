"""What pcc-sandbox prints."""

from pcc_common.output import Record
from pcc_common.state import presence
from pcc_common.system import clock
from pcc_sandbox.commands.following import Line
from pcc_sandbox.provider import STDOUT, Capabilities, Unavailable
from pcc_sandbox.state.boxes import Box
from pcc_sandbox.state.steps import Step


def box(box: Box) -> Record:
    return {
        "type": "box",
        "id": box.id,
        "name": box.name,
        "provider": box.provider,
        "state": box.state,
        "workdir": box.place.workdir or None,
        "home": box.place.home or None,
        "isolation": box.isolation,
        "network": box.network,
        "allowed_hosts": box.allowed_hosts,
        "hourly_rate": box.hourly_rate,
        "labels": box.labels,
        "created_at": clock.stamp(box.created_at),
        "expires_at": clock.stamp(box.expires_at) if box.state == "running" else None,
        "ended_at": clock.stamp(box.ended_at),
        "kept_in": box.kept_in,
        "presence": None if box.ended_at else presence.of(box.id),
    }


def step(step: Step) -> Record:
    return {
        "type": "step",
        "id": step.id,
        "box": step.box,
        "state": step.state,
        "exit_code": step.exit_code,
        "command": step.command,
        "cwd": step.cwd,
        "note": step.note,
        "detached": bool(step.detached),
        "started_at": clock.stamp(step.started_at),
        "ended_at": clock.stamp(step.ended_at),
    }


def log(box: Box, line: Line) -> Record:
    return {
        "type": "log",
        "box": box.id,
        "step": line.chunk.step,
        "stream": "stdout" if line.chunk.stream == STDOUT else "stderr",
        "text": line.text,
        "at": clock.stamp(line.chunk.at),
        "cursor": str(line.number),
    }


def provider(name: str, offer: Capabilities | Unavailable, *, chosen: bool) -> Record:
    usable = isinstance(offer, Capabilities)
    return {
        "type": "provider",
        "name": name,
        "usable": usable,
        "chosen": chosen,
        **(
            offer._asdict()
            if isinstance(offer, Capabilities)
            else dict.fromkeys(Capabilities._fields)
        ),
        "reason": None if usable else str(offer),
    }
