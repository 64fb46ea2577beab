"""The codecs, by the names of their far programs: zstd, gzip, and cat for none."""

import zlib
from collections.abc import Callable, Iterable, Iterator
from types import SimpleNamespace
from typing import IO, Protocol, cast

NAMES = ("zstd", "gzip", "cat")
CHUNK = 1 << 18


class _Compressor(Protocol):
    def compress(self, data: bytes, /) -> bytes: ...
    def flush(self) -> bytes: ...


def compress(chunks: Iterable[bytes], codec: str) -> Iterator[bytes]:
    compressor: _Compressor
    if codec == "cat":
        yield from chunks
        return
    if codec == "zstd":
        import zstandard

        compressor = zstandard.ZstdCompressor(level=1, write_checksum=True).compressobj()
    else:
        compressor = zlib.compressobj(3, wbits=31)
    yield from filter(None, map(compressor.compress, chunks))
    yield compressor.flush()


def expand(read: Callable[[int], bytes], codec: str) -> Iterator[bytes]:
    """Decompress into chunks of a bounded size, however well they were packed.

    They end where the data breaks.

    READ gives what has come so far. It is not called again once a packed stream is whole.
    """
    if codec == "zstd":
        import zstandard

        try:
            decompressor = zstandard.ZstdDecompressor(max_window_size=1 << 25)
            stream = cast(IO[bytes], SimpleNamespace(read=read))
            yield from decompressor.read_to_iter(stream, write_size=CHUNK)
        except zstandard.ZstdError:
            return
    elif codec == "gzip":
        inflater = zlib.decompressobj(wbits=31)
        try:
            while not inflater.eof and (data := inflater.unconsumed_tail or read(1 << 16)):
                yield inflater.decompress(data, CHUNK)
            yield inflater.flush()
        except zlib.error:
            return
    else:
        yield from iter(lambda: read(CHUNK), b"")
