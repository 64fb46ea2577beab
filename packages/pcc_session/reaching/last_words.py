"""What an agent last said, from the transcript of its conversation."""

import json
import os
from contextlib import suppress

from pcc_common import agents
from pcc_common.state.sessions import Session
from pcc_common.state.store import Store
from pcc_session.registry import conversations

_TAIL = 1 << 22


def of(db: Store, session: Session) -> str | None:
    if agent := agents.of_program(session.program):
        for talk in conversations.at(db, session.address):
            with suppress(OSError):
                if said := _last_in(talk.transcript, agent):
                    return said
    return None


def _last_in(transcript: str, agent: str) -> str | None:
    with open(transcript, "rb") as file:
        file.seek(max(0, os.path.getsize(transcript) - _TAIL))
        lines = file.read().splitlines()
    for line in reversed(lines):
        # The first line may be cut off, the last half written, and most are of other kinds.
        with suppress(ValueError, LookupError, TypeError, AttributeError):
            if said := agents.hooks_of(agent).words_in(json.loads(line)).strip():
                return said
    return None
