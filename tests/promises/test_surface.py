"""Commands, flags, settings, record fields and MCP tools can only be added to."""

from promises import surface


def test_nothing_that_was_released_is_gone_and_what_is_new_is_noted():
    released, current = set(surface.RELEASED.read_text().splitlines()), surface.current()
    assert sorted(released - current) == [], "programs rely on these"
    assert sorted(current - released) == [], "run: just docs"


def test_every_verb_takes_the_common_flags_and_has_an_example():
    for words, command in surface.commands():
        assert "Example" in command.help, words
        passes_flags_on = command.context_settings.get("ignore_unknown_options")
        if not passes_flags_on and words.removeprefix("parallel-cc ") not in surface.ROUTES:
            assert {flag for p in command.params for flag in p.opts} >= surface.COMMON_FLAGS, words
