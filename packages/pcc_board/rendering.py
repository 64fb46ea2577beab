"""Templates, in which every value is escaped, and the few ways of writing a value."""

import os
import re
import time
import zlib
from datetime import datetime

import jinja2
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from pcc_board import refusals
from pcc_common import agents, output
from pcc_common.system import clock, wording

_REORDERING = re.compile(r"[\u202a-\u202e\u2066-\u2069]")
"""A browser obeys these, and would show a line of code in another order than it runs in."""


def seconds_of(stamp: str) -> float:
    return datetime.fromisoformat(stamp).timestamp()


def _age(stamp: str) -> str:
    """Write how long ago STAMP was. static/live.js keeps it up to date by the same rule."""
    seconds = time.time() - seconds_of(stamp)
    return clock.span(seconds) if seconds >= 60 else "<1m"


def _is_web_address(url: str) -> bool:
    return url.lower().startswith(("http://", "https://"))


_templates = jinja2.Environment(
    loader=jinja2.FileSystemLoader(os.path.join(os.path.dirname(__file__), "templates")),
    autoescape=True,
    auto_reload=False,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.globals["agents"] = agents.NAMES
_templates.tests["web_address"] = _is_web_address
_templates.filters |= {
    "age": _age,
    "span": clock.span,
    "time_of_day": lambda stamp: time.strftime("%H:%M %Z", time.localtime(seconds_of(stamp))),
    "basename": os.path.basename,
    "size": lambda count: output.cell("bytes", count),
    "usd": wording.dollars,
    "moment": lambda seconds: f"{int(seconds // 60)}:{int(seconds % 60):02}",
    "counted": wording.counted,
    "plain": wording.without_escapes,
    "in_our_words": refusals.in_our_words,
    "key": lambda value: f"{zlib.crc32(ascii(value).encode()):08x}",
}


def compile_all() -> None:
    for name in _templates.list_templates():
        _templates.get_template(name)


def page(request: Request, template: str, status: int = 200, /, **values: object) -> Response:
    token = getattr(request.state, "token", None)
    text = _templates.get_template(f"{template}.html").render(token=token, **values)
    text = _REORDERING.sub(lambda found: f"⟨U+{ord(found[0]):04X}⟩", text)
    # A file's name or content need not be UTF-8.
    return HTMLResponse(text.encode(errors="replace"), status)


def said(message: str, status: int = 200, **more: object) -> Response:
    """Make the response to an action."""
    body = output.as_json({"message": message, **more})
    return Response(body, status, media_type="application/json")
