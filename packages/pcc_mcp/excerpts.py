"""Keeping the start and the end of output that may be of any length."""


class Excerpt:
    HEAD, TAIL = 8_000, 24_000

    def __init__(self) -> None:
        self.kept = bytearray()
        self.left_out = 0

    def add(self, chunk: bytes) -> None:
        self.kept += chunk
        if (excess := len(self.kept) - self.HEAD - self.TAIL) > 0:
            del self.kept[self.HEAD : self.HEAD + excess]
            self.left_out += excess

    @property
    def text(self) -> str:
        gap = f"\n[{self.left_out} bytes left out]\n".encode() if self.left_out else b""
        return (self.kept[: self.HEAD] + gap + self.kept[self.HEAD :]).decode(errors="replace")

    @property
    def last_words(self) -> str:
        """The last line, to stand in an error."""
        line = self.text.rstrip().rpartition("\n")[2]
        return line[-300:].rstrip(".") or "it gave no reason"
