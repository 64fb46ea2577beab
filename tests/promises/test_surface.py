"""Commands, flags, settings, record fields and MCP tools can only be added to."""

import re

import pytest

from promises import surface
from support import world

UPDATE = surface.__doc__.splitlines()[0]


def test_nothing_that_was_released_is_gone_and_what_is_new_is_noted():
    released, current = set(surface.RELEASED.read_text().splitlines()), surface.current()
    assert sorted(released - current) == [], "programs rely on these"
    assert sorted(current - released) == [], UPDATE


def test_every_verb_takes_the_common_flags_and_has_an_example():
    for words, command in surface.commands():
        assert "Example" in command.help, words
        passes_flags_on = command.context_settings.get("ignore_unknown_options")
        if not passes_flags_on and words.removeprefix("parallel-cc ") not in surface.ROUTES:
            assert {flag for p in command.params for flag in p.opts} >= surface.COMMON_FLAGS, words


def test_the_command_reference_is_current():
    assert surface.REFERENCE.read_text() == surface.reference(), UPDATE


PAGES = [world.ROOT / "README.md", *sorted((world.ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_is_in_the_readme_and_its_links_lead_somewhere(page):
    assert page == PAGES[0] or f"(docs/{page.name})" in PAGES[0].read_text()
    for link in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text()):
        assert (page.parent / link).exists(), link
