"""A real board, and a real browser."""

import http.client
import json
import shutil
import subprocess
from contextlib import closing, contextmanager
from urllib.parse import urlencode, urlsplit

from support import world

MARKUP = "<img src=x onerror=alert(1)>"
OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
]
PASTE = """([bytes, name, type]) => {
  const clipboardData = new DataTransfer();
  clipboardData.items.add(new File([new Uint8Array(bytes)], name, { type }));
  const event = new ClipboardEvent("paste", { bubbles: true });
  Object.defineProperty(event, "clipboardData", { value: clipboardData });
  document.activeElement.dispatchEvent(event);
}"""
RECORD = """async () => {
  const canvas = document.createElement("canvas");
  const recorder = new MediaRecorder(canvas.captureStream(), { mimeType: "video/webm" });
  const paint = setInterval(() => canvas.getContext("2d").fillRect(0, 0, 9, 9), 20);
  const chunks = [];
  await new Promise((done) => {
    recorder.ondataavailable = ({ data }) => data.size && chunks.push(data) > 3 && done();
    recorder.start(50);
  });
  recorder.stop();
  clearInterval(paint);
  return [...new Uint8Array(await new Blob(chunks).arrayBuffer())];
}"""


class Board:
    def __init__(self, directory, *flags, env=None):
        argv = ["pcc-board", *(flags or ("--no-open", "--port", "0"))]
        self.process = subprocess.Popen(
            argv, cwd=directory, env=env, stdout=subprocess.PIPE, text=True
        )
        (listening,) = world.checked_records(self.process.stdout.readline())
        self.url = listening["url"]
        self.address, _, self.token = self.url.partition("/?token=")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.terminate()
        self.process.communicate(timeout=60)

    def request(self, path="/", method="GET", body=None, *, token=True, **headers):
        """The response, with its body as `text`."""
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        if token:
            headers["Authorization"] = f"Bearer {self.token}"
        with closing(http.client.HTTPConnection(urlsplit(self.address).netloc)) as connection:
            connection.request(method, path, body, headers)
            response = connection.getresponse()
            response.text = response.read().decode(errors="replace")
        return response

    def post(self, path, fields, **options):
        form = "application/x-www-form-urlencoded"
        return self.request(path, "POST", urlencode(fields), Content_Type=form, **options)

    def act(self, action, status=200, **fields):
        response = self.post(f"/actions/{action}", fields)
        assert response.status == status, response.text
        return json.loads(response.text)

    def shows(self, text, path="/"):
        return world.eventually(lambda: text in (page := self.request(path).text) and page)


@contextmanager
def chromium():
    from playwright.sync_api import expect, sync_playwright

    # The same engine without the browser's own pages, which cost more than ours do.
    program = shutil.which("chromium-headless-shell") or world.needs("chromium")
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=OFFLINE)
        with closing(browser):
            yield browser


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).click()
