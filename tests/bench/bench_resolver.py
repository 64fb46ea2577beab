"""How fast `pcc-merge file` is, and how often it merges as people did.

    python tests/bench/bench_resolver.py mine MIRRORS OWNER/NAME… > MANIFEST
    python tests/bench/bench_resolver.py score MIRRORS MANIFEST…

A mirror is a git directory at MIRRORS/OWNER+NAME/repo. A manifest has a JSON line for each
conflicted file: repo, path, and the blob ids base, ours, theirs and resolved.
`just bench` scores one if BENCH_MIRRORS and BENCH_CONFLICTS name the two, by absolute paths.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from pcc_merge.resolver import languages, merge
from pcc_merge.resolver.strategies import EXPLANATIONS

SIDES = ("base", "ours", "theirs")
MOST_MERGES, MOST_CASES, MOST_OF_A_MERGE = 2500, 150, 4
FILES = {
    "py": ("import {}\n", "\n\ndef {}(x):\n    y = g(x, 1)\n    return [y, x]\n"),
    "ts": ('import {{ {0} }} from "{0}";\n', "\nfunction {}(x: T) {{\n  return g(x, 1);\n}}\n"),
    "rs": ("use crate::{};\n", "\nfn {}(x: T) -> T {{\n    let y = g(x, 1);\n    y\n}}\n"),
}


def measure(scratch):
    from bench import pairs

    for suffix, (imports, function) in FILES.items():

        def run(suffix=suffix, imports=imports, function=function):
            # About 6 KB, the median size of a file in a real conflict.
            for side, added in zip(SIDES, ([], ["mine"], ["yours"]), strict=True):
                names = [f"name_{n}" for n in range(110)] + added
                head = "".join(imports.format(f"lib_{name}") for name in names[100:])
                (scratch / side).write_text(head + "".join(map(function.format, names)))
            return pairs.timed(["pcc-merge", "file", *SIDES, "--path", f"app.{suffix}"])

        yield pairs.ratio(f"file, two conflicts in 6 KB of .{suffix}", run, target=2.5, rounds=11)
    yield from on_real_conflicts(scratch, os.getenv("BENCH_MIRRORS"), os.getenv("BENCH_CONFLICTS"))


def on_real_conflicts(scratch, mirrors, manifest):
    from bench import pairs

    shares = {"cases": ("% of all", 25), "resolved": ("% of those resolved", 62)}
    total = tally(mirrors, manifest, defaultdict(Counter)) if mirrors and manifest else None
    for among, (unit, target) in shares.items():
        value = 100 * total["matched"] / total[among] if total else None
        detail = f"of {total[among]}" if total else "set BENCH_MIRRORS and BENCH_CONFLICTS"
        what = "real conflicts merged as people did"
        yield pairs.Figure(what, value, unit, target, detail, is_least=True)
    if not total:
        return
    cases = cases_of(manifest)
    sample = iter(cases[:: max(len(cases) // 42, 1)])

    def run():
        case = next(sample)
        for side, text in zip(SIDES, texts_of(mirrors, case), strict=False):
            (scratch / side).write_bytes(text)
        return pairs.timed(["pcc-merge", "file", *SIDES, "--path", case["path"]], status=(0, 1))

    yield pairs.ratio("file, real conflicts", run, target=2.5, rounds=min(len(cases), 42) - 1)


def git(mirrors, repo, *args, env=None):
    directory = Path(mirrors, repo.replace("/", "+"), "repo")
    done = subprocess.run(["git", f"--git-dir={directory}", *args], capture_output=True, env=env)
    return done.stdout


def mine(mirrors, *repos):
    """Replay each repository's latest merges, and list the files that conflict."""
    for repo in repos:
        with tempfile.TemporaryDirectory() as objects:
            real = Path(mirrors, repo.replace("/", "+"), "repo/objects").resolve()
            env = {"GIT_OBJECT_DIRECTORY": objects, "GIT_ALTERNATE_OBJECT_DIRECTORIES": str(real)}
            seen = set()
            merges = git(mirrors, repo, "rev-list", "--all", "--merges", "--parents").decode()
            for commit, *parents in map(str.split, merges.splitlines()[:MOST_MERGES]):
                found = conflicts(mirrors, repo, commit, parents, {**os.environ, **env})
                new = [case for case in found if (case["ours"], case["theirs"]) not in seen]
                for case in new[:MOST_OF_A_MERGE]:
                    seen.add((case["ours"], case["theirs"]))
                    print(json.dumps(case))
                if len(seen) >= MOST_CASES:
                    break


def conflicts(mirrors, repo, commit, parents, env):
    replay = ("merge-tree", "--write-tree", "-z", "--no-messages", *parents)
    stages = defaultdict(list)
    for entry in filter(None, os.fsdecode(git(mirrors, repo, *replay, env=env)).split("\0")[1:]):
        info, path = entry.split("\t", 1)
        stages[path].append(info.split()[1])
    for path, ids in stages.items():
        generated = "lock" in path or path.startswith("dist/")
        if len(ids) == 3 and languages.for_path(path) and not generated:
            resolved = git(mirrors, repo, "rev-parse", "-q", "--verify", f"{commit}:{path}")
            ids.append(resolved.decode().strip())
            # A base that git made by merging several is in no mirror, and reads as empty.
            texts = [git(mirrors, repo, "cat-file", "blob", blob) for blob in ids]
            if all(texts) and b"<<<<<<<" not in texts[3]:
                blobs = dict(zip((*SIDES, "resolved"), ids, strict=True))
                yield {"repo": repo, "merge": commit, "path": path, **blobs}


def lines(text):
    return sorted(line.rstrip() for line in text.splitlines() if line.strip())


def cases_of(manifest):
    return [json.loads(line) for line in Path(manifest).read_text().splitlines()]


def texts_of(mirrors, case):
    blobs = (case[side] for side in (*SIDES, "resolved"))
    return [git(mirrors, case["repo"], "cat-file", "blob", blob) for blob in blobs]


def tally(mirrors, manifest, by_strategy):
    total = Counter()
    for case in cases_of(manifest):
        *texts, committed = texts_of(mirrors, case)
        result = merge(*texts, case["path"])
        total["cases"] += bool(result.conflicts)
        if result.conflicts and result.resolved:
            outcome = Counter(resolved=1, matched=lines(result.content) == lines(committed))
            total += outcome
            for strategy in {conflict.strategy for conflict in result.conflicts}:
                by_strategy[strategy] += outcome
    return total


def score(mirrors, *manifests):
    by_strategy = defaultdict(Counter)
    for manifest in manifests:
        print(manifest, dict(tally(mirrors, manifest, by_strategy)))
    for strategy in EXPLANATIONS:
        counts = by_strategy[strategy]
        print(f"Strategy.{strategy.name}: ({counts['matched']}, {counts['resolved']}),")


if __name__ == "__main__":
    {"mine": mine, "score": score}[sys.argv[1]](*sys.argv[2:])
