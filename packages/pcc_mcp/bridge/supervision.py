"""A bridge lives for one turn. Under a supervisor it leaves a lookout for the time between."""

import os

from pcc_common.errors import PccError
from pcc_common.state import sessions
from pcc_common.tools import Sibling
from pcc_mcp import wire
from pcc_mcp.bridge.connection import Connection
from pcc_mcp.calls import Call
from pcc_mcp.children import Place


class Supervision:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.is_attached = False
        self._is_due = bool(os.environ.get(sessions.AGENT_VARIABLE))

    async def attach(self) -> None:
        """Tell the supervisor about this server, before any call.

        A review on a server that it does not know wakes nobody.
        """
        if not self._is_due:
            return
        endpoint = self.connection.endpoint
        lookout = Sibling("mcp", used_by=__name__).argv("lookout", "--", endpoint.url)
        try:
            await Call(Place("/", os.environ)).records(
                "task attach", endpoint.agent, endpoint.url, *lookout
            )
        except PccError as error:
            if error.code != "not_found":  # Anyone may give a conversation an id.
                raise
        else:
            self.is_attached = True
            self.connection.http.headers[wire.SUPERVISED_HEADER] = "1"
        self._is_due = False
