"""The one page of the server, on which a person allows a client to act for their account."""

import time
from html import escape

from mcp.server.auth.provider import construct_redirect_uri
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from pcc_common.system import urls
from pcc_mcp.remote import keys
from pcc_mcp.remote.oauth import Asked, Authority

_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'"
    ),
    # With no-referrer, the form would be posted with the origin `null`.
    "Referrer-Policy": "same-origin",
}
_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>Sign in to pcc</title>
<style>
body { font: 1rem/1.5 system-ui, sans-serif; max-width: 28rem; margin: 12vh auto; padding: 1rem }
h1 { font-size: 1.4rem; overflow-wrap: anywhere }
input, button { font: inherit; padding: .5rem 1rem }
input { display: block; box-sizing: border-box; width: 100%%; margin: .25rem 0 1rem }
[role=alert] { border-left: 4px solid #d33; padding-left: .75rem }
</style>
<main>%s</main>
"""
_FORM = """<h1>Allow {client} to use your boxes?</h1>
<p>It will be able to start boxes on this server, run commands in them, and read their files, logs
and reports. The access goes to <strong>{destination}</strong>. Allow it only if you began this
sign-in yourself.</p>
{alert}
<form method="post">
<label>Your key<input name="key" type="password" autocomplete="off" required autofocus></label>
<button name="answer" value="allow">Allow</button>
<button name="answer" value="cancel" formnovalidate>Cancel</button>
</form>
<p>Whoever runs this server makes keys, with <code>pcc-mcp keys add</code>.</p>
"""
_OVER = "<h1>This sign-in is over</h1><p>It was answered, or it expired. Have your agent try again."
_WRONG_KEY = '<p role="alert">That key is wrong, or has been revoked.</p>'


async def page(authority: Authority, request: Request) -> Response:
    async with request.form(max_files=0) as form:
        answer, secret = form.get("answer"), str(form.get("key", "")).strip()
    ticket = request.query_params.get("ticket", "")
    if not (asked := authority.asked.get(ticket)) or asked.expires_at < time.time():
        return HTMLResponse(_PAGE % _OVER, 410, _HEADERS)
    if request.method != "POST":
        return _form(asked, "", 200)
    if answer == "cancel":
        outcome = {"error": "access_denied"}
    elif key := keys.valid(authority.db, keys.digest(secret)):
        outcome = {"code": authority.grant(asked, key)}
    else:
        return _form(asked, _WRONG_KEY, 403)
    del authority.asked[ticket]
    back = construct_redirect_uri(
        str(asked.params.redirect_uri), state=asked.params.state, **outcome
    )
    return RedirectResponse(back, 303, _HEADERS)


def _form(asked: Asked, alert: str, status: int) -> Response:
    uri = asked.params.redirect_uri
    if uri.scheme not in ("http", "https"):
        destination = f"the program that opens {uri.scheme}: links"
    elif urls.is_loopback(uri.host):
        destination = "a program on this computer"
    else:
        destination = str(uri.host)
    client = (asked.client.client_name or "this client")[:80]
    form = _FORM.format(client=escape(client), destination=escape(destination), alert=alert)
    return HTMLResponse(_PAGE % form, status, _HEADERS)
