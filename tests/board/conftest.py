from urllib.parse import urlsplit

import pytest

from board import running


@pytest.fixture
def board(repo):
    with running.Board(repo) as started:
        yield started


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOME", str(tmp_path_factory.mktemp("browser")))
        for name in ("XDG_CONFIG_HOME", "XDG_CACHE_HOME"):
            patch.delenv(name, raising=False)
        with running.chromium() as started:
            patch.undo()
            yield started


@pytest.fixture
def page(browser):
    """It must meet no fault in a script, and ask nothing of another host."""
    with browser.new_context() as context:
        context.set_default_timeout(60_000)
        faults, hosts = [], set()
        context.on("weberror", lambda fault: faults.append(fault.error))
        context.on("console", lambda said: "Security Policy" in said.text and faults.append(said))
        context.on("request", lambda request: hosts.add(urlsplit(request.url).hostname))
        yield context.new_page()
        assert (faults, hosts - {None}) == ([], {"127.0.0.1"})


@pytest.fixture
def phone(page):
    """A second tab, as narrow as a phone."""
    tab = page.context.new_page()
    tab.set_viewport_size({"width": 360, "height": 700})
    return tab
