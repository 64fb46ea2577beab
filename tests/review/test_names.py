from support import world


def test_a_review_is_found_by_who_asked_unless_that_is_ambiguous(repo, agents):
    agents.start(repo, "auth")
    first, second = (world.records("pcc-review", "request", "--what", w)[0]["id"] for w in "ab")
    assert second in world.run("pcc-review", "submit", "auth", status=2).stderr

    world.run("pcc-review", "cancel", second)

    assert world.records("pcc-review", "submit", "auth", "--text", "Good")[0]["id"] == first
