"""What `git rebase` does besides copying commits: its hooks, notes, and `rebase.updateRefs`."""

import os
import tempfile
from collections.abc import Mapping

from pcc_common.errors import Refused
from pcc_common.system import children, log
from pcc_common.vcs import git, repos
from pcc_common.vcs.repos import Checkout


def require_allowed(checkout: Checkout, upstream: str) -> None:
    """Run the `pre-rebase` hook, which may refuse."""
    status, said = _run_hook(checkout.path, "pre-rebase", upstream)
    if status:
        why = f": {said.rstrip('.')}" if said else ""
        raise Refused(
            f"the repository's pre-rebase hook refused{why}. See to that, then try again."
        )


def finish(directory: str, copied: Mapping[str, str]) -> None:
    """Copy the notes that `notes.rewriteRef` names to the new commits, and run `post-rewrite`."""
    if not copied:
        return
    pairs = "".join(f"{old} {new}\n" for old, new in copied.items()).encode()
    done = git.run(directory, "notes", "copy", "--for-rewrite=rebase", stdin=pairs, check=False)
    if done.returncode:
        log.say(f"the commits' notes were not copied: {git.complaint(done.stderr)}")
    if said := _run_hook(directory, "post-rewrite", "rebase", stdin=pairs)[1]:
        log.say(f"post-rewrite: {said}")


def update_refs(checkout: Checkout, rewritten: Mapping[str, str]) -> None:
    """If `rebase.updateRefs` is set, move the branches that point to rewritten commits."""
    if git.ask(checkout.path, "config", "--type=bool", "rebase.updateRefs") != "true":
        return
    in_use = {f"refs/heads/{other.branch}" for other in repos.checkouts(checkout.repo)}
    listing = ("for-each-ref", "--format=%(refname) %(objectname)", "refs/heads")
    for ref, old in (
        row.split(" ") for row in git.text(checkout.path, *listing).split("\n") if row
    ):
        if ref not in in_use and rewritten.get(old, old) != old:
            move = ("update-ref", "-m", "rewritten during rebase", ref, rewritten[old], old)
            git.run(checkout.path, *move, check=False)


def _run_hook(directory: str, name: str, argument: str, stdin: bytes = b"") -> tuple[int, str]:
    """Return a hook's status and output. `git hook run` can give it input only from git 2.40."""
    hook = os.path.join(directory, git.text(directory, "rev-parse", "--git-path", f"hooks/{name}"))
    if not (os.path.isfile(hook) and os.access(hook, os.X_OK)):
        return 0, ""
    # Files, as a job that the hook leaves in the background would keep a pipe open.
    with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as output:
        given.write(stdin)
        given.seek(0)
        status = children.start(
            ["/bin/sh", "-c", '"$0" "$@"', hook, argument],  # Like git, allow a script with no #!.
            cwd=directory,
            env=git.neutral_environment(),
            stdin=given,
            stdout=output,
            stderr=output,
        ).wait()
        output.seek(0)
        return status, log.printable(git.complaint(output.read(4096)))
