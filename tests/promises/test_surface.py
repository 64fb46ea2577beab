"""Commands, flags, settings, record fields and MCP tools can only be added to."""

from promises import surface


def needs(line):
    caller, _, names = line.partition(" needs")
    return caller, set(names.split())


def asks_no_more(now, caller, then):
    return caller in now and now[caller] <= then


def test_nothing_that_was_released_is_gone_and_what_is_new_is_noted():
    released, current = set(surface.RELEASED.read_text().splitlines()), surface.current()
    now = dict(map(needs, (line for line in current if " needs" in line)))
    gone = [line for line in released - current if not asks_no_more(now, *needs(line))]
    assert sorted(gone) == [], "programs rely on these"
    assert sorted(current - released) == [], "run: just docs"


def test_every_verb_takes_the_common_flags_and_has_an_example():
    for words, command in surface.commands():
        assert "Example" in command.help, words
        passes_flags_on = command.context_settings.get("ignore_unknown_options")
        if not passes_flags_on and words.removeprefix("pcc ") not in surface.ROUTES:
            assert {flag for p in command.params for flag in p.opts} >= surface.COMMON_FLAGS, words
