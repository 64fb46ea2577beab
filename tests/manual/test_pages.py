import re

import pytest

from manual import generated, verbs
from manual.examples import PAGES
from support import world

README = PAGES[0]


def test_what_is_made_from_the_code_is_current():
    stale = [path.name for path, text in generated.files() if path.read_text() != text]
    assert stale == [], "run: just docs"


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_is_in_the_readme_and_its_links_lead_somewhere(page):
    assert page == README or f"(docs/{page.name})" in README.read_text()
    for link, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / link if link else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), f"{link}#{anchor}"


def test_man_shows_each_verb_with_its_flags_and_an_example_that_can_be_pasted():
    mandoc = world.needs("mandoc")
    for name, tool in verbs.tools():
        done = world.run(mandoc, "-Tutf8", "-Werror", world.ROOT / f"man/man1/{name}.1")
        shown = " ".join(re.sub(".\b", "", done.stdout).split())
        for words, command in verbs.leaves(name, tool):
            verb = verbs.described(words, command)
            for text in (words, *verb.examples, *(flag for flag, _ in verb.flags)):
                assert " ".join(text.split()) in shown
