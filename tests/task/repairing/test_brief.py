from pcc_task.repairing import brief, landings
from pcc_task.repairing.combination import Combination
from support import world


def test_a_pull_requests_checks_and_comments_are_quoted_and_long_parts_are_cut(repo):
    base = world.git(repo, "rev-parse", "HEAD")
    tip = world.commit(repo, {"a.py": "a = 1\n"}, "Add a")
    given = Combination("main", base, base, tip, tip, True, [])
    comment = {"kind": "comment", "path": "a.py", "line": 1, "author": "ann", "message": "Rename."}
    output = "noise\n" * 100_000 + "```\n\x1b[31mlint: E999\x1b[0m"
    landing = {"name": "a", "status": "checks_failed", "findings": [comment], "output": output}
    assert landings.is_repairable(landing)

    for for_inbox, limit in ((False, 40_000), (True, 8000)):
        text = brief.write(
            str(repo), landing, given, prompt="x" * 100_000, test="just test", for_inbox=for_inbox
        )
        assert "checks on its pull request fail" in text
        assert "ann wrote on a.py:1:\n> Rename." in text
        assert text.endswith("```\nlint: E999\n````\n")
        assert len(text) < limit
