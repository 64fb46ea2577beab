"""A call of the transport: a script and its input go out, a greeting and a stream come back."""

import os
import re
import shlex
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from functools import cache
from io import BufferedReader
from itertools import chain
from typing import IO, NamedTuple, cast

from pcc_common.errors import PccError, UsageError
from pcc_common.system import children, files, log
from pcc_sync.background import Background
from pcc_sync.remote import compression

# The script comes on stdin, so this has nothing in it that fish or csh would read differently.
_OBEY = 'IFS= read -r pcc_sync && eval "$(printf %b "$pcc_sync")"'
_LOADER = f"sh -c '{_OBEY}'"
_GREETING = b"pcc-sync\0"
_LONGEST_GREETING = 1 << 16


class Greeting(NamedTuple):
    kind: str
    """`folder`, `file` or `missing`."""
    path: str
    codec: str
    now: int
    """The far clock, before anything was looked at."""


class Broken(Exception):
    """The answer was cut off or made no sense. `Transport.call` adds what the remote side said."""


class Call:
    def __init__(self, child: children.Child) -> None:
        assert child.stdin and child.stdout and child.stderr
        self.child = child
        self._stdin, self._stdout, stderr = child.stdin, child.stdout, child.stderr
        self._said = b""
        self.greeted = self.given_up = False
        self._listener = Background(lambda: self._listen(stderr))

    def send(self, chunks: Iterable[bytes], *, last: bool) -> None:
        self._is_last = last
        self.writer = Background(lambda: self._feed(chunks))

    def _feed(self, chunks: Iterable[bytes]) -> None:
        with suppress(BrokenPipeError), self._stdin if self._is_last else nullcontext():
            for chunk in chunks:
                if self.given_up:
                    return
                self._stdin.write(chunk)
                self._stdin.flush()

    def end(self, patience: float) -> int:
        """Close the call, and return the transport's status."""
        if not self._is_last:
            self.send((), last=True)
        self._stdout.close()
        # `Popen.wait` with a timeout polls, which would add to every call.
        waiter = Background(self.child.wait)
        waiter.wait(patience)
        self.child.terminate()
        waiter.wait(2)
        self.child.kill()
        return waiter.result()

    def _listen(self, stderr: IO[bytes]) -> None:
        while data := os.read(stderr.fileno(), 4096):
            self._said = (self._said + data)[-2000:]

    def said(self) -> str:
        """Return the end of its stderr.

        ssh's master process may keep that open, so this does not wait long.
        """
        self._listener.wait(0.3)
        lines = self._said.decode(errors="replace").strip().splitlines()
        return "; ".join(lines[-3:]).rstrip(".")

    def greeting(self) -> Greeting:
        """Read the remote side's greeting, and skip what a login script printed before it."""
        seen = bytearray()
        while len(seen) < _LONGEST_GREETING and (byte := self._stdout.read(1)):
            seen += byte
            if byte == b"\0" and len(fields := seen.partition(_GREETING)[2].split(b"\0")) == 5:
                kind, path, codec, now, _ = (os.fsdecode(bytes(field)) for field in fields)
                if codec in compression.NAMES and re.fullmatch("[0-9]{1,10}", now):
                    self.greeted = True
                    return Greeting(kind, path, codec, int(now))
                break
        raise Broken("cannot reach the far folder")

    def body(self, codec: str) -> Iterator[bytes]:
        return compression.expand(cast(BufferedReader, self._stdout).read1, codec)


class Transport:
    def __init__(self, via: str | None, directory: str) -> None:
        try:
            self.words = ["sh", "-c"] if via is None else shlex.split(via)
        except ValueError as error:
            raise UsageError(f"--via cannot be read: {error}. Quote it as for sh.") from None
        if not self.words:
            raise UsageError("--via is empty. Give a command such as 'ssh HOST', or leave it out.")
        self.is_local = via is None
        self.can_stay = os.path.basename(self.words[0]) == "ssh"
        """Whether it answers while its input is open. Others may wait for the end of that."""
        self.directory = directory
        self._waiting: Call | None = None

    def close(self) -> None:
        if call := self._waiting:
            self._waiting = None
            call.end(patience=2)

    @contextmanager
    def call(self, script: str, data: Iterable[bytes], *, stay: bool = False) -> Iterator[Call]:
        """Run SCRIPT after remote_side.sh, with DATA as its stdin.

        With STAY there is no DATA, and the connection waits for the next call: that spares a login.
        """
        if stay:
            script = f"({script}\n) </dev/null && {_OBEY}"
        line = f"{_library()}\n{script}".replace("\\", "\\\\").replace("\n", "\\n")
        call, self._waiting = self._waiting or Call(self._start()), None
        call.send(chain([os.fsencode(line) + b"\n"], data), last=not stay)
        try:
            yield call
        except Broken as broken:
            status = call.end(patience=2)
            call.writer.wait(2)
            if isinstance(error := call.writer.error, PccError | OSError):
                raise error from None
            raise self._explain(str(broken), call, status) from None
        except BaseException:
            # The end of its input lets the far side keep what is whole, and tidy up.
            call.given_up = True
            call.end(patience=2)
            call.writer.wait(2)
            raise
        if stay:
            call.writer.result()
            self._waiting = call
        else:
            call.end(patience=10)

    def _start(self) -> children.Child:
        argv = [*self.words, _LOADER]
        log.command(argv)
        try:
            return children.start(argv, cwd=self.directory, stdin=children.PIPE)
        except (FileNotFoundError, PermissionError) as error:
            raise UsageError(f"cannot run {argv[0]}: {error.strerror}. Check --via.") from None

    def _explain(self, what: str, call: Call, status: int) -> PccError:
        cause = call.said() or (status > 0 and f"{self.words[0]} ended with status {status}")
        if cause and re.search("(?i)no space left|quota exceeded", cause):
            way_out = "Make room on the far side, and run it again"
        elif call.greeted:
            way_out = "Run it again to go on from there"
        elif cause:
            way_out = "Check the path" if self.is_local else "Check --via and the far path"
        else:
            way_out = "Check that --via runs one shell string, and passes on stdin and stdout"
        return PccError(f"{what}{f': {cause}' if cause else ''}. {way_out}.", code="transport")


@cache
def _library() -> str:
    text = os.fsdecode(files.read(os.path.join(os.path.dirname(__file__), "remote_side.sh")) or b"")
    # sh reads it a byte at a time.
    return "\n".join(line for line in map(str.strip, text.splitlines()) if line[:1] not in "#")
