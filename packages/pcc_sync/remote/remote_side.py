"""Sending requests to remote_side.sh, and reading its untrusted answers."""

import os
import re
import shlex
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager

from pcc_common.errors import PccError
from pcc_common.system import locks
from pcc_sync import names, versions
from pcc_sync.remote import compression
from pcc_sync.remote.transport import Broken, Call, Greeting, Transport

Stamps = dict[str, str]
"""The text of a `versions.Stamp` for each name. Its first letter is the kind, as in ls."""

_LONGEST_ANSWER = 128 << 20
_LONGEST_COMMAND = 60_000
_STAMP = re.compile(r"\S{10,11} [0-9]{1,19}( -?[0-9]{1,12}(\.[0-9]{1,12})?){2} [0-9]{1,20}")
_SUM = re.compile(r"^([0-9a-f]{64}) [ *]\./(.+)$", re.MULTILINE)
_ODD = re.compile(r"[\\\n\r]")


def word(name: str) -> str:
    return shlex.quote(f"./{name}" if name else ".")


def commands(command: str, arguments: Iterable[str]) -> Iterator[str]:
    """Yield lines of sh that run COMMAND on all the names, few enough at a time for any system."""
    words: list[str] = []
    length = 0
    for name in arguments:
        words.append(word(name))
        length += len(os.fsencode(name)) + 12
        if length > _LONGEST_COMMAND:
            yield " ".join([command, *words])
            words, length = [], 0
    if words:
        yield " ".join([command, *words])


def script(lines: Iterable[str]) -> bytes:
    return os.fsencode("\n".join(["{", *lines, "}\n"]))


def parse_stamps(text: str) -> Stamps:
    return dict(_stamps_in(text))


def _stamps_in(text: str) -> Iterator[tuple[str, str]]:
    fields = text.replace("//./", "//\n").split("//\n")
    if len(fields) % 2 == 0:
        raise Broken("the far side's list of files made no sense")
    return zip(fields[1::2], fields[::2], strict=False)


def stamp(text: str) -> versions.Stamp:
    if not _STAMP.fullmatch(text):
        raise PccError(f"the far side's stat printed {text[:80]!r}. Check its find and stat.")
    return versions.Stamp(text)


class Far:
    greeting: Greeting
    """Of the first call, which resolves the path and picks the codec for the others."""

    def __init__(self, transport: Transport, path: str) -> None:
        self.transport = transport
        self.path = path
        self._codec = "cat" if transport.is_local else "best"
        # Locks are never removed, so places share a few rather than have one each.
        self.lock_key = locks.file_name(repr((transport.words, os.path.normpath(path))))[:3]

    def call(self, command: str, data: Iterable[bytes]) -> AbstractContextManager[Call]:
        return self.transport.call(f"{self._begin(make=False)}\n{command}", data)

    def _begin(self, *, make: bool) -> str:
        return shlex.join(["begin", self.path, self._codec, "make" if make else "read"])

    @contextmanager
    def _first_call(self, looks: Iterable[str], *, make: bool) -> Iterator[Call]:
        begin, request = self._begin(make=make), script(["part stamps", *looks, "finish"])
        if self.transport.can_stay and len(request) < _LONGEST_COMMAND:
            inline = f"printf %s {shlex.quote(os.fsdecode(request))} | answer"
            calling = self.transport.call(f"{begin}\n{inline}", (), stay=True)
        else:
            calling = self.transport.call(f"{begin}\nanswer", [request])
        with calling as call:
            self.greeting = call.greeting()
            self._codec = self.greeting.codec
            yield call

    @contextmanager
    def survey(self, folders: Iterable[str], *, make: bool) -> Iterator[Callable[[], Stamps]]:
        """Start to list what lies directly in FOLDERS. Gives a function that reads the list."""
        with self._first_call(commands("look", folders), make=make) as call:
            yield lambda: self._listing(call, None)

    def survey_all(self, most: int) -> Stamps:
        """List everything in the remote folder, or the one remote file."""
        with self._first_call(["look_everywhere"], make=False) as call:
            stamps = self._listing(call, most)
        for name in stamps:
            if not names.is_plain(name):
                raise PccError(
                    f"the far side named {name[:200]!r}, which is outside the folder. "
                    "Nothing was written; do not trust that side.",
                    code="unsafe",
                )
        return stamps

    def _listing(self, call: Call, most: int | None) -> Stamps:
        """Read the answer to the first call as it comes, up to MOST entries."""
        stamps: Stamps = {}
        rest = b""
        for chunk in self._body(call, max(_LONGEST_ANSWER, (most or 0) * 400)):
            whole, end, rest = (rest + chunk).rpartition(b"//\n")
            stamps.update(_stamps_in(os.fsdecode(whole + end).removeprefix("\0#stamps\n")))
            if len(rest) > _LONGEST_COMMAND:
                raise Broken("the far side's list of files made no sense")
            if most is not None and len(stamps) > most:
                raise PccError(
                    f"{self.path} has more than {most:,} entries. "
                    "Pull a part of it, or raise --max-files.",
                    code="limit",
                )
        if not rest.endswith(b"\0#end\n"):
            raise Broken("the far side's answer was cut off")
        if b"\0#trouble\n" in rest:
            raise Broken(f"not all of {self.path} could be read")
        return stamps

    def contents(
        self, kinds: Mapping[str, str], folders: Iterable[str] = ()
    ) -> tuple[dict[str, str], Stamps]:
        """Return `versions.content` of the names that can be read, and what lies in FOLDERS."""
        single = {name for name, kind in kinds.items() if kind == "l" or _ODD.search(name)}
        request = [
            "choose_hasher; part stamps",
            *commands("look", folders),
            "part sums",
            *commands("sums", kinds.keys() - single),
            "part singles",
            *(f"sum_one {word(name)}" for name in single),
            "finish",
        ]
        with self.call("answer", [script(request)]) as call:
            call.greeting()
            parts = self.parts(call)
            stamps = parse_stamps(parts["stamps"])
        found = {name: digest for digest, name in _SUM.findall(parts.get("sums", ""))}
        for single_answer in parts.get("singles", "").split("\0")[1:]:
            kind, _, rest = single_answer.partition(" ./")
            name, _, value = rest.partition("//")
            found[name] = versions.of_link(value) if kind == "link" else value[:64]
        return found, stamps

    def send(self, key: str, archive: Iterable[bytes]) -> AbstractContextManager[Call]:
        return self.call(f"receive {key}", compression.compress(archive, self._codec))

    def parts(self, call: Call) -> dict[str, str]:
        """Split an answer into its named parts."""
        text = os.fsdecode(b"".join(self._body(call, _LONGEST_ANSWER)))
        parts = dict(part.partition("\n")[::2] for part in text.split("\0#"))
        if "end" not in parts or "stamps" not in parts:
            raise Broken("the far side's answer was cut off")
        return parts

    def _body(self, call: Call, room: int) -> Iterator[bytes]:
        for chunk in call.body(self._codec):
            if (room := room - len(chunk)) < 0:
                raise PccError("the far side's answer is too long. Sync less.", code="limit")
            yield chunk
